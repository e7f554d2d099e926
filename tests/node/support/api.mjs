// The host functions that most tests give their programs.

import { setTimeout as sleep } from "node:timers/promises";
import { ask } from "./runs.mjs";

export const api = {
  ask,
  echo: (value) => value,
  after: (ms, value) => sleep(ms, value),
  never: () => new Promise(() => {}),
  fail(message) {
    throw new Error(message);
  },
};

export const hostFunctions = { api };

/** The same functions, and the list of calls that reached them, each as `[name, ...arguments]`. */
export function recordingApi() {
  const calls = [];
  const recording = Object.entries(api).map(([name, implementation]) => [
    name,
    (...args) => {
      calls.push([name, ...args]);
      return implementation(...args);
    },
  ]);
  return { calls, hostFunctions: { api: Object.fromEntries(recording) } };
}

/** `gate.wait()` holds a program until the test calls `open`; `reached` says that it is held. */
export function createGate() {
  const reached = Promise.withResolvers();
  const opened = Promise.withResolvers();
  function wait() {
    reached.resolve();
    return opened.promise;
  }
  return { hostFunctions: { gate: { wait } }, reached: reached.promise, open: opened.resolve };
}
