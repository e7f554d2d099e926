import type * as Mantlet from "mantlet";

export interface Job {
  /** The body of an async function. */
  source: string;
  /** What the program calls as `api.call`. */
  call?: (argument: unknown) => unknown;
}

/** A way to run a program on a heap that no other has used. */
export interface Contender {
  run(job: Job): Promise<unknown>;
  /** Only those with Run SDK's API can interrupt and resume. */
  sdk?: typeof Mantlet;
}

/** The engines answer any other function with no promise between, which is their fastest way. */
export function isAsync(call: Job["call"]): boolean {
  return call?.constructor.name === "AsyncFunction";
}
