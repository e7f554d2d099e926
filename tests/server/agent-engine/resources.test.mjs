import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../sandboxes/support.mjs";
import { eventually, ok, startServer } from "../support.mjs";
import {
  assertInvalid,
  assertNotFound,
  assertRefused,
  codeChunk,
  idOf,
  namesIn,
  newEngine,
  newSandbox,
  operate,
  PLACE,
  pathOf,
  postInputs,
  printed,
} from "./support.mjs";

const server = await startServer({ config: plain });
const get = async (name) => ok(await server.get(pathOf(name)));
const lifeOf = ({ updateTime, expireTime }) =>
  (Date.parse(expireTime) - Date.parse(updateTime)) / 1000;

test("an engine's creation is an operation that can be fetched again", async () => {
  const operation = ok(await server.post(pathOf(`${PLACE}/reasoningEngines`)));
  const { name } = operation.response;
  assert.match(name, /^projects\/p\/locations\/l\/reasoningEngines\/\d+$/);
  assert.match(operation.name, new RegExp(`^${name}/operations/\\d+$`));
  assert.deepEqual(await get(operation.name), operation);
  assertNotFound(await server.get(pathOf(`${name}/operations/1`)));
});

test("an update sets the fields of its mask, and clears those that it omits", async () => {
  const engine = await newEngine(server, {
    displayName: "a",
    description: "d",
    labels: { k: "v" },
  });
  const patch = (query, body) => server.patch(pathOf(engine) + query, body);
  ok(await patch("?updateMask=display_name,labels", { displayName: "b", description: "unmasked" }));
  const { displayName, description, labels } = await get(engine);
  assert.deepEqual([displayName, description, labels], ["b", "d", undefined]);

  ok(await patch("", { description: "e" }));
  assert.partialDeepStrictEqual(await get(engine), { displayName: "b", description: "e" });
  assertInvalid(await patch("?updateMask=name", {}), /updateMask/);
});

test("both versions of the API, and names without a project, reach the same routes", async () => {
  const engine = await newEngine(server);
  assert.deepEqual(ok(await server.get(`/v1/${engine}`)), await get(engine));
  assertNotFound(await server.get(pathOf(engine.replace("/p/", "/other/"))));

  const { name } = ok(await server.post("/v1/reasoningEngines")).response;
  assert.equal((await get(`reasoningEngines/${idOf(name)}`)).name, name);
});

test("a sandbox is asked for in either spelling, and described in camelCase", async () => {
  const engine = await newEngine(server);
  const made = await operate(server, `${engine}/sandboxEnvironments`, {
    spec: {
      code_execution_environment: {
        code_language: "LANGUAGE_PYTHON",
        machineConfig: "MACHINE_CONFIG_VCPU4_RAM4GIB",
      },
    },
    display_name: "données",
    owner: null,
    ttl: "31536000s",
  });
  const { name, createTime, updateTime, expireTime, ...rest } = made;
  assert.match(name, new RegExp(`^${engine}/sandboxEnvironments/\\d+$`));
  assert.deepEqual(rest, {
    displayName: "données",
    state: "STATE_RUNNING",
    spec: {
      codeExecutionEnvironment: {
        codeLanguage: "LANGUAGE_PYTHON",
        machineConfig: "MACHINE_CONFIG_VCPU4_RAM4GIB",
      },
    },
  });
  assert.equal(lifeOf(made), 31536000);
  assert.deepEqual(await get(name), made);
  assert.partialDeepStrictEqual(ok(await server.get(`/v1/sandboxes/${idOf(name)}`)), {
    createdAt: createTime,
    limits: { cpus: 4, memoryBytes: 2 ** 32 },
  });
});

test("a sandbox lives for 14 days or until its expireTime, and an execution renews it", async () => {
  const engine = await newEngine(server);
  const first = await get(await newSandbox(server, engine));
  assert.equal(lifeOf(first), 14 * 24 * 3600);
  await eventually(async () => {
    await printed(server, first.name, "pass");
    return (await get(first.name)).expireTime > first.expireTime;
  });

  const expireTime = new Date(Date.now() + 3600_000).toISOString();
  const life = lifeOf(await get(await newSandbox(server, engine, { expireTime })));
  assert.ok(life > 3000 && life <= 3600, `${life}`);
});

test("a sandbox that is deleted either way, or expires, is gone from its engine", async () => {
  const engine = await newEngine(server);
  const [deleted, natively] = [await newSandbox(server, engine), await newSandbox(server, engine)];
  assert.equal(ok(await server.delete(pathOf(deleted))).done, true);
  assert.equal((await server.get(`/v1/sandboxes/${idOf(deleted)}`)).status, 404);
  await server.delete(`/v1/sandboxes/${idOf(natively)}`);
  const expired = await newSandbox(server, engine);
  ok(await server.patch(`/v1/sandboxes/${idOf(expired)}`, { ttlSeconds: 1 }));
  await eventually(async () => (await server.get(pathOf(expired))).status === 404);

  for (const name of [deleted, natively, expired]) {
    assertNotFound(await server.get(pathOf(name)));
    assertNotFound(await server.delete(pathOf(name)));
    assertNotFound(await postInputs(server, name, [codeChunk("1")]));
  }
  assert.deepEqual(await namesIn(server, engine, "sandboxEnvironments"), []);
  ok(await server.delete(pathOf(engine)));
});

test("a sandbox is found only in its own engine", async () => {
  const [engine, other] = [await newEngine(server), await newEngine(server)];
  const sandbox = await newSandbox(server, engine);
  assertNotFound(await server.get(pathOf(sandbox.replace(engine, other))));
  assert.deepEqual(await namesIn(server, other, "sandboxEnvironments"), []);
  assertNotFound(await server.post(pathOf(`${PLACE}/reasoningEngines/1/sandboxEnvironments`)));
});

test("an engine that holds anything is deleted only by force, and with all of it", async () => {
  const engine = await newEngine(server);
  const sandbox = await newSandbox(server, engine);
  const snapshot = (await operate(server, `${sandbox}:snapshot`)).name;
  assertRefused(await server.delete(pathOf(engine)), 400, "FAILED_PRECONDITION", /force/);
  await get(sandbox);

  ok(await server.send("DELETE", pathOf(engine), { force: true }));
  assertNotFound(await server.get(pathOf(engine)));
  assert.equal((await server.get(`/v1/sandboxes/${idOf(sandbox)}`)).status, 404);
  assert.equal((await server.get(`/v1/snapshots/${idOf(snapshot)}`)).status, 404);
});

test("a sandbox that is made while its engine is deleted is not left behind", async () => {
  const count = async () => ok(await server.get("/v1/sandboxes")).items.length;
  const before = await count();
  const engine = await newEngine(server);
  const creations = [1, 2, 3].map(() => server.post(pathOf(`${engine}/sandboxEnvironments`)));
  await Promise.race(creations);
  ok(await server.delete(`${pathOf(engine)}?force=true`));
  await Promise.all(creations);
  assert.equal(await count(), before);
});

test("lists are paged and filtered, with no empty last page", async () => {
  const place = "projects/lists/locations/l";
  const names = [];
  for (let n = 0; n < 230; n++) {
    const displayName = n % 110 === 0 ? 'say "a AND b"' : "other";
    names.unshift(await newEngine(server, { displayName }, place));
  }
  const pagesOf = async (query) => {
    const pages = [];
    for (let token = ""; token !== undefined; ) {
      const search = new URLSearchParams({ ...query, page_token: token });
      const page = await get(`${place}/reasoningEngines?${search}`);
      pages.push(page.reasoningEngines.map(({ name }) => name));
      token = page.nextPageToken;
    }
    return pages;
  };
  assert.deepEqual(await pagesOf({ pageSize: 115 }), [names.slice(0, 115), names.slice(115)]);
  assert.deepEqual(await pagesOf({ pageSize: 1e6, $alt: "json" }), [names]);
  const filter = String.raw`display_name = "say \"a AND b\""`;
  assert.deepEqual(await pagesOf({ pageSize: 2, filter }), [[names[9], names[119]], [names[229]]]);
});

test("a paused sandbox holds no process, and refuses code until it is resumed", async () => {
  const engine = await newEngine(server);
  const sandbox = await newSandbox(server, engine, { displayName: "a" });
  const idle = await newSandbox(server, engine, { displayName: "a" });
  await printed(server, sandbox, "x = 1");
  assert.equal((await operate(server, `${sandbox}/:pause`)).state, "STATE_PAUSED");
  assert.equal(ok(await server.get(`/v1/sandboxes/${idOf(sandbox)}`)).state, "hibernated");
  assertRefused(await postInputs(server, sandbox, [codeChunk("x")]), 400, "FAILED_PRECONDITION");

  // ADK would replace a sandbox in any other state with an empty one.
  ok(await server.post(`/v1/sandboxes/${idOf(idle)}/hibernate`));
  const inState = (state) =>
    namesIn(server, engine, "sandboxEnvironments", { filter: `display_name=a AND state=${state}` });
  assert.deepEqual(await inState("STATE_RUNNING"), [idle]);
  assert.deepEqual(await inState("STATE_PAUSED"), [sandbox]);

  assert.equal((await operate(server, `${sandbox}/:resume`)).state, "STATE_RUNNING");
  assert.equal(await printed(server, sandbox, "print(x)"), "1");
});

test("a snapshot outlives its sandbox, and starts others for its owner", async () => {
  const engine = await newEngine(server);
  const source = await newSandbox(server, engine);
  await printed(server, source, "x = 1; open('f', 'w').write('kept')");
  const terms = { owner: "ann", ttl: "599.5s", postSnapshotAction: "PAUSE" };
  const snapshot = await operate(server, `${source}:snapshot`, terms);
  assert.deepEqual([snapshot.sourceSandboxEnvironment, lifeOf(snapshot)], [source, 600]);
  assert.equal((await get(source)).state, "STATE_PAUSED");
  ok(await server.delete(pathOf(source)));

  const restore = (owner) =>
    server.post(pathOf(`${engine}/sandboxEnvironments`), {
      sandboxEnvironmentSnapshot: snapshot.name,
      owner,
    });
  assertInvalid(await restore("bob"), /owner/);
  const copy = ok(await restore("ann")).response.name;
  assert.equal(await printed(server, copy, "print(x, open('f').read())"), "1 kept");
  const child = await operate(server, `${copy}:snapshot`);
  assert.equal(child.parentSnapshot, snapshot.name);

  ok(await server.delete(pathOf(snapshot.name)));
  assert.deepEqual(await namesIn(server, engine, "sandboxEnvironmentSnapshots"), [child.name]);
  assertNotFound(await restore("ann"));
});
