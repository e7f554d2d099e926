import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answer,
  auditOf,
  config,
  start,
  startEndless,
  untilRecovered,
  untilStatus,
} from "./scene.mjs";
import { assertRefused, ok, startServer } from "./support.mjs";

const secret = `ghp_${"a1B2c3D4e5".repeat(4).slice(0, 36)}`;
const server = await startServer({
  config,
  policy: {
    rules: [
      { id: "no-wipe", effect: "deny", when: { "tool.name": "wipe" } },
      { id: "mark", effect: "allow", when: { "tool.name": "browse" }, addLabels: ["web"] },
      {
        id: "marked",
        effect: "deny",
        when: { "tool.name": "send", labels: { containsAny: ["web"] } },
      },
    ],
  },
});
const lookup = { source: "return await crm.find({id: 7})", hostFunctions: ["crm.find"] };

test("a run returns its value, console and usage, and can be read later", async () => {
  const run = await start(server, {
    source: "const n: number = input.n; console.warn('n is', n); await shop.look(); return n + 1",
    input: { n: 41 },
    metadata: { chat: "c1" },
  });
  assert.equal(run.status, "completed");
  assert.equal(run.value, 42);
  assert.deepEqual(run.console, [{ level: "warn", text: "n is 41" }]);
  assert.equal(run.usage.calls, 1);
  assert.deepEqual(run.metadata, { chat: "c1" });
  assert.deepEqual(ok(await server.get(`/v1/runs/${run.id}`)), run);
});

test("a program's failure is a 200", async () => {
  for (const [body, code] of [
    [{ source: "return (" }, "RUN_USER_SOURCE_ERROR"],
    [{ source: "for (;;);", limits: { timeoutMs: 50 } }, "RUN_TIMEOUT"],
    [{ source: "return 1234", limits: { maxSourceBytes: 5 } }, "RUN_SOURCE_TOO_LARGE"],
    [{ source: "await crm.wipe()", hostFunctions: ["crm.wipe"] }, "RUN_POLICY_DENIED"],
  ]) {
    const run = await start(server, body);
    assert.deepEqual([run.status, run.error.code], ["failed", code]);
  }
});

test("a mistake in the body is named, and no run is made", async () => {
  const newest = async () => ok(await server.get("/v1/runs?pageSize=1")).items[0].id;
  const before = await newest();
  for (const [body, message] of [
    [{}, /source/],
    [{ source: 1 }, /source/],
    [{ source: "", hostFunction: [] }, /did you mean "hostFunctions/],
    [{ source: "", limits: { timeoutMS: 1 } }, /Did you mean timeoutMs/],
    [{ source: "", hostFunctions: ["nodot"] }, /hostFunctions\[0\]/],
    [{ source: "", context: { principal: "ann" } }, /principal/],
    [{ source: "", metadata: { note: "x".repeat(20_000) } }, /16 KiB/],
  ]) {
    assertRefused(await server.post("/v1/runs", body), 400, "request.invalid", message);
  }
  assert.equal(await newest(), before);
});

test("a call to a client's function interrupts, and its resolution is the result", async () => {
  const run = await start(server, lookup);
  const [call] = run.interruptions;
  assert.deepEqual([call.kind, call.hostFunctionName], ["call", "crm.find"]);
  assert.deepEqual(call.arguments, [{ id: 7 }]);
  assert.ok(call.payload.idempotencyKey.startsWith(run.id));

  const done = ok(await answer(server, run, { value: { name: "Ann", key: secret } }));
  assert.equal(done.value.name, "Ann");
  assert.doesNotMatch(done.value.key, /ghp_a1/);
  const types = (await auditOf(server, run.id)).map(({ type }) => type);
  assert.deepEqual(types, [
    "action.allowed",
    "action.interrupted",
    "action.completed",
    "run.finished",
  ]);
  assertRefused(await answer(server, run, { value: 2 }), 409, "run.not_waiting");
});

test("a resolution's error is thrown in the program", async () => {
  const source = "try { await crm.find() } catch (e) { return [e.message, e.code] }";
  const run = await start(server, { ...lookup, source });
  const done = ok(await answer(server, run, { error: { message: "gone", code: "E404" } }));
  assert.deepEqual(done.value, ["gone", "E404"]);
});

test("a bad resume leaves the run waiting", async () => {
  const run = await start(server, lookup);
  const stranger = { resolutions: [{ interruptionId: "interrupt-9", value: 1 }] };
  assertRefused(await server.post(`/v1/runs/${run.id}/resume`, stranger), 400, "run.not_pending");
  assertRefused(await answer(server, run, { value: 1, error: "x" }), 400, "request.invalid");
  assert.equal(ok(await answer(server, run, { value: 1 })).value, 1);
});

test("calls can be resolved one at a time, and no line or tool is repeated", async () => {
  let run = await start(server, {
    ...lookup,
    source: `console.log("once"); await shop.look();
             return await Promise.all([crm.find(1), crm.find(2)])`,
  });
  assert.equal(run.interruptions.length, 2);
  run = ok(await answer(server, run, { value: "a" }));
  run = ok(await answer(server, run, { value: "b" }));
  assert.deepEqual(run.value, ["a", "b"]);
  assert.equal(run.console.length, 1);
  const looks = (await auditOf(server, run.id)).filter(({ toolName }) => toolName === "look");
  assert.equal(looks.filter(({ type }) => type === "action.allowed").length, 1);
});

test("a call that the client has made is not judged again, but a later one is", async () => {
  const hostFunctions = ["mail.send", "web.browse"];
  const source = `const [sent] = await Promise.all([mail.send(), web.browse()]);
                  return [sent, await mail.send().catch((e) => e.code)]`;
  let run = await start(server, { source, hostFunctions });
  run = ok(await answer(server, run, { value: "sent" }));
  run = ok(await answer(server, run, { value: "page" }));
  assert.deepEqual(run.value, ["sent", "RUN_POLICY_DENIED"]);
});

test("of many resumes at once, one takes effect", async () => {
  const run = await start(server, lookup);
  const replies = await Promise.all([1, 2, 3, 4, 5].map((value) => answer(server, run, { value })));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 409, 409, 409, 409]);
});

test("run-js-v1 keeps Dates and Maps both ways", async () => {
  const query = "?encoding=run-js-v1";
  const made = ok(
    await server.post(`/v1/runs${query}`, { source: "return new Map([[1, new Date(5)]])" }),
  );
  const source = "return (await crm.find(input)).get(1).getTime() + input.get(1).getTime()";
  const run = ok(await server.post(`/v1/runs${query}`, { ...lookup, source, input: made.value }));
  assert.match(run.interruptions[0].arguments, /"Map"/);
  assert.equal(ok(await answer(server, run, { value: made.value }, query)).value, "[10]");
  assert.equal(ok(await server.get(`/v1/runs/${run.id}`)).value, 10);
  assert.equal(ok(await server.get(`/v1/runs/${made.id}${query}`)).value, made.value);
  const damaged = await server.post(`/v1/runs${query}`, { source: "", input: "[[9]]" });
  assertRefused(damaged, 400, "request.invalid", /input/);
});

test("events give the id, each line and then the run", async () => {
  const source = "console.log('a\\n\\nevent: result'); console.log('b'); return 3";
  const events = await Array.fromAsync(server.events("/v1/runs", { source }));
  assert.deepEqual(
    events.map(({ name }) => name),
    ["run", "console", "console", "result"],
  );
  assert.equal(events[1].data.text, "a\n\nevent: result");
  assert.deepEqual([events[3].data.id, events[3].data.value], [events[0].data.id, 3]);
});

test("a running run can be cancelled, and keeps its console", async () => {
  const { id, events } = await startEndless(server);
  assert.equal(ok(await server.get(`/v1/runs/${id}`)).status, "running");
  assert.equal(ok(await server.post(`/v1/runs/${id}/cancel`)).status, "cancelled");
  const [{ data }] = await Array.fromAsync(events);
  assert.deepEqual([data.status, data.console.length], ["cancelled", 1]);
  assertRefused(await server.post(`/v1/runs/${id}/cancel`), 409, "run.not_waiting");
});

test("the command line can cancel a running run too", async () => {
  const { id, events } = await startEndless(server);
  assert.equal(server.cli(["runs", "cancel", id]).status, 0);
  assert.equal((await Array.fromAsync(events)).at(-1).data.status, "cancelled");
});

test("a cancelled run cannot be resumed", async () => {
  const run = await start(server, lookup);
  ok(await server.post(`/v1/runs/${run.id}/cancel`));
  assertRefused(await answer(server, run, { value: 1 }), 409, "run.not_waiting", /cancelled/);
});

test("a run is cancelled when its client leaves", async () => {
  const leaving = new AbortController();
  const { id } = await startEndless(server, { signal: leaving.signal });
  leaving.abort();
  await untilStatus(server, id, "cancelled");
});

test("lists are paged and filtered", async () => {
  const agent = await server.as({ role: "agent", tenant: "paging" });
  const ids = [];
  for (const source of ["return 1", "throw 1", "return 2", "return 3"]) {
    ids.unshift((await start(agent, { source })).id);
  }
  const first = ok(await agent.get("/v1/runs?pageSize=3"));
  const second = ok(await agent.get(`/v1/runs?pageSize=3&pageToken=${first.nextPageToken}`));
  assert.deepEqual(
    [...first.items, ...second.items].map(({ id }) => id),
    ids,
  );
  assert.equal(second.nextPageToken, undefined);
  assert.equal(ok(await agent.get("/v1/runs?status=failed")).items.length, 1);
  assertRefused(await agent.get("/v1/runs?status=faild"), 400, "request.invalid", /failed/);
  assertRefused(await agent.get("/v1/runs?pageSize=0"), 400, "request.invalid", /pageSize/);
});

test("a hundred runs at once each get their own result", async () => {
  const inputs = Array.from({ length: 100 }, (_, index) => index);
  const runs = await Promise.all(
    inputs.map((input) => start(server, { source: "return input", input })),
  );
  assert.deepEqual(
    runs.map(({ value }) => value),
    inputs,
  );
});

test("kill -9 loses no waiting run, and a running one goes on", async () => {
  const first = await startServer();
  const waiting = await start(first, lookup);
  const { id } = await startEndless(first);
  await first.kill();
  const second = await first.startAgain();
  await untilRecovered(second, id);
  assert.equal(ok(await answer(second, waiting, { value: "kept" })).value, "kept");
});

test("a second server on the same store leaves the first one's runs alone", async () => {
  const { id } = await startEndless(server);
  const second = await server.startAgain();
  const { status, abandoned } = ok(await second.get(`/v1/runs/${id}`));
  assert.deepEqual([status, abandoned], ["running", undefined]);
  await second.stop();
  ok(await server.post(`/v1/runs/${id}/cancel`));
});
