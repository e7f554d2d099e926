// Uses whichever server the environment gives, in the ways that depend on the runtime's HTTP client.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { connect, Sandbox } from "mantlet";

const hostFunctions = { crm: { find: ({ id }) => `customer ${id}` } };
const box = await Sandbox.create();

const heard = [];
const { files } = await box.execute(
  "print(crm.find(id=7)); open('b', 'w').write(open('a').read())",
  {
    files: { a: "é" },
    hostFunctions,
    onStdout: (text) => heard.push(text),
  },
);
assert.deepEqual([heard.join(""), files[0].text()], ["customer 7\n", "é"]);

const large = randomBytes(3 << 20);
await box.upload("large", Readable.from([large]));
await box.downloadFile("large", "large.bin");
assert.ok(large.equals(readFileSync("large.bin")));
await box.uploadFile("large.bin", "large");
// A stall has shown in only a few replies of a hundred.
for (let n = 0; n < 100; n++) assert.ok(large.equals(await box.download("large")));
for (const count of [0, 1, 2, 3, 50]) {
  const pieces = Array.from({ length: count }, (_, n) => `piece ${n};`);
  await box.upload("pieces", Readable.from(pieces.flatMap((piece) => [piece, ""])));
  assert.equal(new TextDecoder().decode(await box.download("pieces")), pieces.join(""));
}

const small = await Sandbox.create({ limits: { diskBytes: 1 << 20 } });
await assert.rejects(small.upload("a", new Uint8Array(20 << 20)), { code: "sandbox.disk_full" });
await assert.rejects(small.uploadFile("large.bin"), { code: "sandbox.disk_full" });
await small.delete();

async function* broken() {
  for (const piece of ["a", "b", "c"]) yield await setTimeout(5, piece);
  throw new Error("the source broke");
}
await assert.rejects(box.upload("large", broken()), /the source broke/);
const stopper = new AbortController();
const stopped = { signal: stopper.signal, onProgress: () => stopper.abort() };
await assert.rejects(box.upload("large", new Uint8Array(1 << 20), stopped), { name: "AbortError" });
assert.ok(large.equals(await box.download("large")));

const controller = new AbortController();
const aborted = box.execute("x = 42; print(flush=True)\nwhile True: pass", {
  signal: controller.signal,
  onStdout: () => controller.abort(),
});
await assert.rejects(aborted, { name: "AbortError" });
assert.equal((await box.execute("x")).result["text/plain"], "42");

await box[Symbol.asyncDispose]();
await assert.rejects(box.refresh(), { code: "sandbox.not_found" });
await assert.rejects(Sandbox.create({ ttl: 1 }), /Did you mean ttlSeconds/);

const script = await Sandbox.create({ language: "javascript" });
await script.execute(
  "class Box { #n: number = 42; get() { return this.#n } } const box = new Box()",
);
await script.hibernate();
assert.equal((await script.execute("box.get()")).result["text/plain"], "42");
await script.delete();

const source = "console.log(await crm.find({id: 8})); return new Date(input);";
assert.deepEqual((await connect().run({ source, input: 5, hostFunctions })).value, new Date(5));

const guard = await connect().createGuard();
const who = { principal: { id: "kim" }, agent: { id: "support" }, environment: "test" };
const double = guard.protectTool({
  name: "double",
  description: "Doubles",
  execute: ({ n }) => 2 * n,
});
assert.equal(await double({ n: 21 }, who), 42);
