// The host side of the programs in generate-program.mjs, for either package.

import { setTimeout as sleep } from "node:timers/promises";

/**
 * `interrupts(name, context)` chooses the calls that interrupt before they do their work.
 * `effects` lists the work that was done, as `[key, value]`.
 */
export function createHost(sdk, interrupts) {
  const effects = [];
  const work = {
    get: (_, value) => value,
    approve: (_, value) => value,
    witness: (_, value) => value,
    slow: (key, ms) => sleep(ms, key),
    fail(key) {
      throw new Error(key);
    },
    deny(key) {
      throw new sdk.RunError(key, "DENIED");
    },
  };

  function perform(name, key, value) {
    effects.push([key, value]);
    return work[name](key, value);
  }

  function interruptible(name) {
    return (key, value) => {
      const context = sdk.getHostFunctionContext();
      if (!context.resume && interrupts(name, context)) context.interrupt({ key, value });
      return perform(name, key, value);
    };
  }

  const api = Object.fromEntries(Object.keys(work).map((name) => [name, interruptible(name)]));
  const sync = { get: (key, value) => perform("get", key, value) };
  return { effects, hostFunctions: { api }, syncHostFunctions: { sync } };
}

/** Attempts a run until it ends, answering one interruption at a time. */
export async function runToEnd(attempt) {
  const suspensions = [];
  let resume = {};
  try {
    while (true) {
      const result = await attempt(resume, suspensions.length);
      if (result.status === "completed") return { suspensions, ending: { value: result.value } };
      suspensions.push(result);
      const resolutions = [{ interruptionId: result.interruptions.at(-1).id, value: true }];
      resume = { continuation: result.continuation, resolutions };
    }
  } catch (error) {
    const { name, message, code } = error;
    return { suspensions, ending: { error: { name, message, code } } };
  }
}
