import assert from "node:assert/strict";
import { ok } from "../support.mjs";

export const PLACE = "projects/p/locations/l";

export const base64 = (contents) => Buffer.from(contents).toString("base64");
const decoded = (text) => Buffer.from(text, "base64");

export const pathOf = (name) => `/v1beta1/${name}`;
export const idOf = (name) => name.split("/").at(-1);

export const codeChunk = (code) => ({
  mimeType: "application/json",
  data: base64(JSON.stringify({ code })),
});

export const fileChunk = (name, contents) => ({
  data: base64(contents),
  metadata: { attributes: { file_name: base64(name) } },
});

/** Posts, and gives the resource in the operation that comes back. */
export async function operate(caller, name, body) {
  const { done, response } = ok(await caller.post(pathOf(name), body));
  assert.equal(done, true);
  const { "@type": _, ...resource } = response;
  return resource;
}

export async function newEngine(caller, body, place = PLACE) {
  return (await operate(caller, `${place}/reasoningEngines`, body)).name;
}

export async function newSandbox(caller, engine, body) {
  return (await operate(caller, `${engine}/sandboxEnvironments`, body)).name;
}

/** The names on the first page of a collection. */
export async function namesIn(caller, parent, collection, query = {}) {
  const page = ok(
    await caller.get(`${pathOf(parent)}/${collection}?${new URLSearchParams(query)}`),
  );
  return page[collection].map(({ name }) => name);
}

export function postInputs(caller, sandbox, inputs, options) {
  return caller.post(`${pathOf(sandbox)}/:execute`, { inputs }, options);
}

/** The members of the result's chunk, and `files`, which maps the others' names to their bytes. */
export function readOutputs(reply) {
  const [result, ...others] = ok(reply).outputs;
  assert.deepEqual([result.mimeType, result.metadata], ["application/json", undefined]);
  const files = others.map(({ metadata, data }) => [
    decoded(metadata.attributes.file_name).toString(),
    decoded(data),
  ]);
  return { ...JSON.parse(decoded(result.data)), files: Object.fromEntries(files) };
}

export async function execute(caller, sandbox, code, options) {
  return readOutputs(await postInputs(caller, sandbox, [codeChunk(code)], options));
}

/** What code that must succeed prints. */
export async function printed(caller, sandbox, code) {
  const { exit_status_int, msg_out, msg_err } = await execute(caller, sandbox, code);
  assert.deepEqual([exit_status_int, msg_err], [0, ""]);
  return msg_out.trimEnd();
}

export function assertRefused({ status, body }, code, name, message = /./) {
  const actual = [status, body.error?.code, body.error?.status];
  assert.deepEqual(actual, [code, code, name], JSON.stringify(body));
  assert.match(body.error.message, message);
}

export const assertInvalid = (reply, message) =>
  assertRefused(reply, 400, "INVALID_ARGUMENT", message);

export const assertNotFound = (reply) => assertRefused(reply, 404, "NOT_FOUND");
