// The kinds of work that a replica is given, and how they are repeated.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../serving/client.ts";
import { approve, askForRefund, awaitRefund, runSteps } from "../serving/shop.ts";
import { createSandbox, execute, KINDS } from "./sandbox.ts";

const STEPS_IN_A_RUN = 25;
/** Long enough for a sandbox to be saved, as it is between an agent's executions. */
export const THINKING_MS = 300;
/** As many runs as a replica has active. */
export const FULL_LANES = 64;

/** One caller's next piece of work. It gives how many units that was. */
export type Lane = () => Promise<number>;

interface Workload {
  title: string;
  /** With so many lanes, their commits seldom meet. */
  quietLanes: number;
  openLane(agent: Client, admin: Client): Lane | Promise<Lane>;
}

const ACTION = { server: { id: "shop" }, tool: { name: "next" }, arguments: { n: 1 } };

export const WORKLOADS = {
  call: {
    title: "A guarded call",
    quietLanes: 1,
    openLane: (agent) => async () => {
      type Decision = { id: string; effect: string };
      const { id, effect } = await agent.post<Decision>("/v1/decisions?commit=true", ACTION);
      assert.equal(effect, "allow");
      await agent.post(`/v1/decisions/${id}/outcome`, { success: true });
      return 1;
    },
  },
  step: {
    title: "A durable step",
    quietLanes: 1,
    openLane: (agent) => () => runSteps(agent, STEPS_IN_A_RUN).then(() => STEPS_IN_A_RUN),
  },
  run: {
    title: "A short run",
    quietLanes: 1,
    openLane: (agent) => () => runSteps(agent, 0).then(() => 1),
  },
  approval: {
    title: "A run with an approval",
    quietLanes: 1,
    openLane: (agent, admin) => async () => {
      const waiting = await askForRefund(agent);
      await approve(admin, waiting);
      await awaitRefund(agent, waiting, 25);
      return 1;
    },
  },
  execution: {
    title: "An execution, and its save",
    quietLanes: 4,
    async openLane(agent) {
      const path = await createSandbox(agent, KINDS.javascript);
      return async () => {
        await execute(agent, path, "n += 1; 42");
        await sleep(THINKING_MS * (1 + Math.random()));
        return 1;
      };
    },
  },
} satisfies Record<string, Workload>;

export type Work = keyof typeof WORKLOADS;
export const WORKS = Object.keys(WORKLOADS) as Work[];

/** They have each done their work once, to warm up. */
export async function openLanes(admin: Client, work: Work, count: number): Promise<Lane[]> {
  const agent = await admin.as({ role: "agent", tenant: "acme" });
  async function open(): Promise<Lane> {
    const lane = await WORKLOADS[work].openLane(agent, admin);
    await lane();
    return lane;
  }
  return Promise.all(Array.from({ length: count }, open));
}

/** Each lane starts more work for so long. Gives the units done. */
export async function drive(lanes: Lane[], seconds: number): Promise<number> {
  const end = performance.now() + seconds * 1000;
  let units = 0;
  async function repeat(lane: Lane): Promise<void> {
    while (performance.now() < end) {
      const done = await lane();
      units += done;
    }
  }
  await Promise.all(lanes.map(repeat));
  return units;
}
