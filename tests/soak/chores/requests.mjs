import assert from "node:assert/strict";
import { assertRefused, client, ok, openSocket, readEvents } from "../../server/support.mjs";

const LISTS = ["runs", "approvals", "sandboxes", "audit", "tokens", "webhooks/deliveries"];

export const often = {
  async list({ server }, random) {
    assert.ok(ok(await server.get(`/v1/${random.pick(LISTS)}?pageSize=20`)).items);
  },
  async "decision and filter"({ agent }, random) {
    const action = { server: { id: "shop" }, tool: { name: "erase" } };
    assert.equal(ok(await agent.post("/v1/decisions?commit=true", action)).effect, "deny");
    const value = "word ".repeat(random.below(20_000));
    assert.equal(ok(await agent.post("/v1/filter", { value })).value, value);
  },
  async "bad body, route and token"({ agent }, random) {
    const word = `word${random.below(1e9)}`;
    assertRefused(await agent.post("/v1/runs", { [word]: 1 }), 400, "request.invalid");
    assertRefused(await agent.get(`/v1/${word}`), 404, "route.not_found");
    assertRefused(await client(agent.url, word).get("/v1/runs"), 401, "auth.unauthenticated");
  },
};

export const once = {
  async "metrics are scraped"({ server }) {
    assert.match(await (await server.fetch("/metrics")).text(), /mantlet_runs_total/);
  },
  async "not HTTP"({ server }) {
    const { socket, closed } = await openSocket(server);
    socket.write("\x16\x03\x01 nonsense\r\n\r\n");
    assert.match(await closed, /request\.malformed/);
  },
  async "client leaves mid-request"({ agent }) {
    const { socket, closed } = await openSocket(agent);
    const head = `POST /v1/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${agent.token}`;
    socket.write(`${head}\r\nContent-Length: 900000\r\n\r\n{"source"`, () => socket.destroy());
    assert.equal(await closed, "");
  },
  async "client leaves the stream of changes"({ server }) {
    const leaving = new AbortController();
    const events = readEvents(await server.fetch("/v1/events", { signal: leaving.signal }));
    assert.equal((await events.next()).value.name, "ready");
    leaving.abort();
  },
};
