// Mantlet and `run`, which get the same code.

import assert from "node:assert/strict";
import type * as Mantlet from "mantlet";
import type { Contender } from "./contender.ts";

const LIMITS = { maxResultBytes: 4_000_000, maxBridgeRequests: 1000 };

export async function resultOf(outcome: Promise<Mantlet.RunResult>): Promise<unknown> {
  const result = await outcome;
  assert(result.status === "completed");
  return result.value;
}

export async function loadSdk(packageName: string): Promise<Contender> {
  const sdk: typeof Mantlet = await import(packageName);
  return {
    sdk,
    run({ source, call }) {
      const input = call
        ? { source, hostFunctions: { api: { call } }, limits: LIMITS }
        : { source };
      return resultOf(sdk.run(input));
    },
  };
}
