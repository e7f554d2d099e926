// Drives this thread's engine from the event loop.

import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers";
import {
  type Answer,
  type Effect,
  type EngineHandle,
  native,
  type Request,
  type RunnerHandle,
} from "./native.ts";
import { nativeFile } from "./native-files.ts";
import { positiveInteger } from "./options.ts";

/**
 * Waking a sleeping thread costs more than most steps of a program. So for this long after any
 * activity the driver looks again on each turn of the event loop, in which other work goes on.
 */
const LINGER_MS = 0.2;

export interface EffectTarget {
  carryOut(effect: Effect): void;
}

const targets = new Map<number, EffectTarget>();
let handle: EngineHandle | undefined;
let maxWorkers: number | undefined;
let turnIsScheduled = false;
let lingerUntil = 0;

function engine(): EngineHandle {
  if (handle === undefined) {
    const containerLimit = Math.min(process.constrainedMemory?.() ?? 0, Number.MAX_SAFE_INTEGER);
    handle = native().createEngine(nativeFile("mantlet-worker"), containerLimit, ring);
    native().setMaxWorkers(handle, maxWorkers);
  }
  return handle;
}

function ring(): void {
  if (!turnIsScheduled) turn();
}

function scheduleTurn(): void {
  if (turnIsScheduled) return;
  turnIsScheduled = true;
  setImmediate(turn);
}

function linger(): void {
  lingerUntil = performance.now() + LINGER_MS;
  scheduleTurn();
}

function turn(): void {
  turnIsScheduled = false;
  if (targets.size === 0) return;
  if (native().poll(engine())) linger();

  for (let effect = nextEffect(); effect !== undefined; effect = nextEffect()) {
    linger();
    targets.get(effect[1])?.carryOut(effect);
    // One call a turn, so that a result is copied before the next host function can change it.
    if (effect[0] === "dispatch") return;
  }
  if (performance.now() < lingerUntil) scheduleTurn();
  else native().armDoorbell(engine());
}

function nextEffect(): Effect | undefined {
  return native().nextEffect(engine());
}

/** Returns the run's id. Its effects go to `target`, from a later turn on, until `forget`. */
export function start(runner: RunnerHandle, request: Request, target: EffectTarget): number {
  const run = native().start(engine(), runner, request);
  if (targets.size === 0) native().keepAlive(engine(), true);
  targets.set(run, target);
  return run;
}

/** Sets started runs going, without waiting for the event loop. */
export function launch(): void {
  native().poll(engine());
  linger();
}

export function answer(run: number, callIndex: number, outcome: Answer): void {
  native().answer(engine(), run, callIndex, ...outcome);
  linger();
}

export function decoded(run: number, state: string): void {
  native().decoded(engine(), run, state);
  linger();
}

export function committed(run: number): void {
  native().committed(engine(), run);
  linger();
}

export function encoded(run: number, tokenBytes: number): void {
  native().encoded(engine(), run, tokenBytes);
  linger();
}

export function timeLeft(run: number): number {
  return native().timeLeft(engine(), run);
}

/** Ends the run, if it has not ended by itself. */
export function forget(run: number): void {
  native().cancel(engine(), run);
  targets.delete(run);
  if (targets.size === 0) native().keepAlive(engine(), false);
  else scheduleTurn();
}

export function isLast([type]: Effect): boolean {
  return type === "completed" || type === "interrupted" || type === "failed";
}

/** `forget`, for a stored run that has not ended. It resolves once the store knows. */
export function abort(run: number): Promise<void> {
  return new Promise((resolve) => {
    function carryOut(effect: Effect): void {
      if (!isLast(effect)) return;
      forget(run);
      resolve();
    }
    targets.set(run, { carryOut });
    native().abort(engine(), run);
    linger();
  });
}

/** Caps this thread's active runs: one more is refused. With no argument, runs queue again. */
export function setMaxWorkers(count?: number): void {
  if (count !== undefined) positiveInteger("maxWorkers", count);
  maxWorkers = count === undefined ? undefined : Math.min(count, 2 ** 31);
  if (handle === undefined) return;
  native().setMaxWorkers(handle, maxWorkers);
  scheduleTurn();
}
