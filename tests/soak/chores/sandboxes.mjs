import assert from "node:assert/strict";
import { attach, codesOf, newSandbox } from "../../server/sandboxes/support.mjs";
import { approvalOf } from "../../server/scene.mjs";
import { eventually, ok, openSocket } from "../../server/support.mjs";
import { BRIEF_MS } from "../scene.mjs";

const CELLS = {
  python: {
    set: (value) => `x = ${value}`,
    call: (tool) => `${tool}()`,
    throws: "1 / 0",
    waits: "import time; print('waiting', flush=True); time.sleep(90)",
    sticks: "sum(range(10**12))",
    hoards: "bytearray(2**31)",
  },
  javascript: {
    set: (value) => `globalThis.x = ${value}`,
    call: (tool) => `await ${tool}()`,
    throws: "null.a",
    waits: "console.log('waiting'); await new Promise((done) => setTimeout(done, 90_000))",
    sticks: "'a'.repeat(2e6).indexOf('a'.repeat(1e6) + 'b')",
    hoards: "new Uint8Array(2 ** 31 - 1)",
  },
};

async function erase(agent, path) {
  assert.equal((await agent.delete(path)).status, 204);
}

/** A chore in a new sandbox, which is deleted afterwards. */
function inNew(language, work) {
  return async (scene, random) => {
    const box = await newSandbox(scene.agent, { language });
    try {
      await work(box, scene, random);
    } finally {
      await erase(scene.agent, box.path);
    }
  };
}

/** A chore in a sandbox that lasts for the whole soak. */
function inLasting(language, work) {
  let box;
  return async (scene, random) => {
    box ??= await newSandbox(scene.agent, { language });
    await work(box, scene, random);
  };
}

async function assertEnds(box, code, status, terms) {
  const execution = await box.execute(code, terms);
  assert.equal(execution.status, status, JSON.stringify(execution));
  return execution;
}

function choresIn(language) {
  const cells = CELLS[language];

  async function changeState(box, random) {
    const value = String(random.below(1e9));
    await box.evaluate(cells.set(value));
    assert.equal((await box.upload("data", value.padEnd(50_000))).status, 204);
    return async (copy) => {
      assert.equal(await copy.evaluate("x"), value);
      assert.equal((await (await copy.download("data")).text()).trim(), value);
    };
  }

  return {
    "stays awake": inLasting(language, async (box, _, random) => {
      for (let count = 0; count < 5; count++) await (await changeState(box, random))(box);
      await box.evaluate(cells.call("web.get"));
      await assertEnds(box, cells.throws, "failed");
    }),
    "hibernates and wakes": inLasting(language, async (box, _, random) => {
      const assertKept = await changeState(box, random);
      assert.equal((await box.hibernate()).state, "hibernated");
      await assertKept(box);
      await box.hibernate();
    }),
    "is stuck, and rolled back": inLasting(language, async (box) => {
      const code = `${cells.set(1)}; ${cells.sticks}`;
      const stuck = await assertEnds(box, code, "timeout", { timeoutMs: BRIEF_MS });
      assert.deepEqual(codesOf(stuck), ["rolled_back"]);
    }),
    "forks, snapshots and files": inNew(language, async (box, { agent }, random) => {
      await box.evaluate(cells.call("web.get"));
      const assertKept = await changeState(box, random);
      const snapshot = ok(await agent.post(`${box.path}/snapshots`)).id;
      const fork = attach(agent, ok(await agent.post(`${box.path}/fork`)).id);
      for (const copy of [fork, await newSandbox(agent, { snapshot })]) {
        await assertKept(copy);
        await erase(agent, `${copy.path}/files/data`);
        await erase(agent, copy.path);
      }
      await erase(agent, `/v1/snapshots/${snapshot}`);
    }),
    "out of memory": inNew(language, (box) => assertEnds(box, cells.hoards, "failed")),
    "approved, and resumed": inNew(language, async (box, { agent, server }) => {
      const waiting = await assertEnds(box, cells.call("shop.refund"), "interrupted");
      ok(await server.post(`/v1/approvals/${approvalOf(waiting)}/approve`));
      const path = `${box.path}/executions/${waiting.number}/resume`;
      assert.equal(ok(await agent.post(path, { resolutions: [] })).status, "completed");
    }),
    "deleted while it waits": inNew(language, (box) =>
      assertEnds(box, cells.call("crm.find"), "interrupted", { hostFunctions: ["crm.find"] }),
    ),
    "client leaves mid-stream": inNew(language, async (box, { agent }) => {
      const leaving = new AbortController();
      const options = { signal: leaving.signal };
      await agent.events(`${box.path}/executions`, { code: cells.waits }, options).next();
      leaving.abort();
      await box.evaluate("1");
    }),
    async expires({ agent }) {
      const box = await newSandbox(agent, { language });
      await box.evaluate(cells.call("web.get"));
      ok(await agent.patch(box.path, { ttlSeconds: 1 }));
      await eventually(async () => (await agent.get(box.path)).status === 404);
    },
  };
}

function named(language) {
  const chores = Object.entries(choresIn(language));
  return Object.fromEntries(chores.map(([name, chore]) => [`${language} ${name}`, chore]));
}

export const often = {};

export const once = {
  ...named("python"),
  ...named("javascript"),
  "python crashes": inLasting("python", async (box, _, random) => {
    const crash = random.pick(["os._exit(1)", "ctypes.string_at(0)", "os.kill(os.getpid(), 9)"]);
    const crashed = await assertEnds(box, `import ctypes, os; ${crash}`, "failed");
    assert.deepEqual(codesOf(crashed), ["rolled_back"]);
  }),
  "python leaves processes": inNew("python", (box) =>
    box.evaluate("import subprocess; subprocess.Popen(['sleep', '90'], start_new_session=True)"),
  ),
  "client leaves mid-upload": inLasting("javascript", async (box, { agent }) => {
    const { socket, received } = await openSocket(agent);
    socket.write(
      `PUT ${box.path}/files/half HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n` +
        `Authorization: Bearer ${agent.token}\r\nExpect: 100-continue\r\n\r\n`,
    );
    assert.match(await eventually(received), /100 Continue/);
    socket.write(Buffer.alloc(400_000), () => socket.destroy());
    assert.deepEqual(ok(await agent.get(`${box.path}/files`)).items, []);
  }),
};
