// The event loop. As a script does, a cell lasts until nothing is left to run.

import { clearAllTimers, fireTimer, installTimers } from "../prelude/timers.ts";

/** The ids of the timers that are due at each millisecond, in the order they were set. */
const timersByTime = new Map<number, Set<number>>();
const timeOfTimer = new Map<number, number>();
let timersSet = 0;
/** No timer is due before this. */
let earliest = Infinity;

export function installLoop(): void {
  native.setTimer = (delayMs) => {
    const id = ++timersSet;
    const due = Date.now() + delayMs;
    timersByTime.set(due, (timersByTime.get(due) ?? new Set<number>()).add(id));
    timeOfTimer.set(id, due);
    earliest = Math.min(earliest, due);
    return id;
  };
  native.clearTimer = forget;
  installTimers();
}

function forget(id: number): void {
  const due = timeOfTimer.get(id) ?? NaN;
  timeOfTimer.delete(id);
  timersByTime.get(due)?.delete(id);
  if (timersByTime.get(due)?.size === 0) timersByTime.delete(due);
}

function fireNextTimer(): void {
  if (!timersByTime.has(earliest)) {
    earliest = timersByTime.keys().reduce((one, other) => Math.min(one, other));
  }
  while (Date.now() < earliest) native.sleep(earliest - Date.now());
  const [id] = timersByTime.get(earliest) as Set<number>;
  forget(id as number);
  fireTimer(id as number);
}

function throwUnhandledRejection(): void {
  const unhandled = new Set<Promise<unknown>>();
  for (const [promise, isHandled] of native.rejections.splice(0)) {
    if (isHandled) unhandled.delete(promise);
    else unhandled.add(promise);
  }
  for (const promise of unhandled) throw native.promiseState(promise)[1];
}

/** Returns the promise's value, or throws the first thing that nobody caught. */
export function settle<Result>(promise: Promise<Result>): Result {
  while (true) {
    native.runJobs();
    const [state, result] = native.promiseState(promise);
    if (state === "rejected") throw result;
    throwUnhandledRejection();
    if (timeOfTimer.size > 0) fireNextTimer();
    else if (state === "fulfilled") return result as Result;
    else throw new Error("The cell awaits a promise that nothing is left to settle.");
  }
}

export function resetLoop(): void {
  clearAllTimers();
  timersByTime.clear();
  timeOfTimer.clear();
  earliest = Infinity;
  native.rejections.length = 0;
}
