// Clients that each work in a sandbox, and now and then snapshot, fork or hibernate it.

import { setTimeout as sleep } from "node:timers/promises";
import { ok } from "../../server/support.mjs";
import { CELLS } from "./cells.mjs";

// Each reply holds the whole log.
const STEPS_PER_SANDBOX = 100;
const ROUTES = { snapshot: "snapshots", fork: "fork", hibernation: "hibernate" };

async function execute(server, sandbox, code) {
  const reply = ok(await server.post(`/v1/sandboxes/${sandbox}/executions`, { code }));
  const { number, status, notices, error, stdout } = reply;
  return { number, status, notices, error, state: status === "completed" && JSON.parse(stdout) };
}

/**
 * Adds `{id, sandbox, sentAt, answeredAt?, reply?}` to `steps` for each execution, and `{kind, id,
 * sandbox, language, sentAt, answeredAt}` to `saves` for each acknowledged snapshot, fork and
 * hibernation. The state in which it leaves a sandbox is a save of the kind `remains`.
 */
export async function keepWorking(name, language, { steps, saves, service, random, signal }) {
  const { step: codeOf, report } = CELLS[language];
  let count = 0;

  async function create() {
    let id;
    while (!id) {
      await service.attempt(async (server) => {
        const created = ok(await server.post("/v1/sandboxes", { language }));
        id ??= created.id;
      });
    }
    return id;
  }

  function takeStep(sandbox) {
    const step = { id: `${name}${++count}`, sandbox };
    return service.attempt(async (server) => {
      step.sentAt = Date.now();
      steps.push(step);
      step.reply = await execute(server, sandbox, `${codeOf(step.id, sandbox)}\n${report}`);
      step.answeredAt = Date.now();
    });
  }

  function save(sandbox, kind) {
    return service.attempt(async (server) => {
      const sentAt = Date.now();
      const { id } = ok(await server.post(`/v1/sandboxes/${sandbox}/${ROUTES[kind]}`, {}));
      saves.push({ kind, id, sandbox, language, sentAt, answeredAt: Date.now() });
    });
  }

  while (!signal.aborted) {
    const sandbox = await create();
    for (let turn = 0; turn < STEPS_PER_SANDBOX && !signal.aborted; turn++) {
      await takeStep(sandbox);
      if (random.below(6) === 0) await save(sandbox, random.pick(Object.keys(ROUTES)));
      // On both sides of the idle time after which a sandbox is saved.
      await sleep(random.below(200));
    }
    saves.push({ kind: "remains", id: sandbox, sandbox, language, sentAt: Date.now() });
  }
}

/** Opens each save that is a state of its own, and notes what it `found`. */
export async function inspectSaves(saves, server) {
  for (const save of saves.filter(({ kind }) => kind !== "hibernation")) {
    save.found = await inspect(save, server).catch((error) => ({ error: error.message }));
    save.answeredAt ??= Date.now();
  }
}

async function inspect({ kind, id, language }, server) {
  const sandbox =
    kind === "snapshot" ? ok(await server.post("/v1/sandboxes", { snapshot: id })).id : id;
  const found = await execute(server, sandbox, CELLS[language].report);
  await server.delete(`/v1/sandboxes/${sandbox}`);
  return found;
}
