import type { Contender } from "./contender.ts";
import { loadSdk } from "./sdk.ts";

/** Each is loaded only when it is asked for, so that a process holds one. */
export const CONTENDERS = {
  mantlet: () => loadSdk("mantlet"),
  run: () => loadSdk("run"),
  "isolated-vm": async () => (await import("./isolated-vm.ts")).contender,
  "quickjs-emscripten": async () => (await import("./quickjs-emscripten.ts")).contender,
} satisfies Record<string, () => Promise<Contender>>;

export type ContenderName = keyof typeof CONTENDERS;
