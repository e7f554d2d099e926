// The host keeps the time, and its timers fire once. An interval is a series of them.

import { defineBuiltIns } from "../library/stubs/define.ts";

const MAX_DELAY_MS = 2 ** 31 - 1;

interface Timer {
  /** What the program knows it by. */
  handle: number;
  /** What the host knows its next firing by. */
  id: number;
  delayMs: number;
  repeats: boolean;
  callback(): void;
}

const byHandle = new Map<number, Timer>();
const byId = new Map<number, Timer>();
let handlesGiven = 0;

function arm(timer: Timer): void {
  timer.id = native.setTimer(timer.delayMs);
  byId.set(timer.id, timer);
  byHandle.set(timer.handle, timer);
}

function start(callback: unknown, delay: unknown, args: unknown[], repeats: boolean): number {
  if (typeof callback !== "function") {
    throw new TypeError('The "callback" argument must be of type function');
  }
  const wanted = Number(delay);
  const delayMs = wanted >= 1 && wanted <= MAX_DELAY_MS ? Math.trunc(wanted) : 1;
  const handle = ++handlesGiven;
  arm({ handle, id: 0, delayMs, repeats, callback: () => callback(...args) });
  return handle;
}

function clear(handle: unknown): void {
  const timer = byHandle.get(Number(handle));
  if (timer === undefined) return;
  byHandle.delete(timer.handle);
  byId.delete(timer.id);
  native.clearTimer(timer.id);
}

export function clearAllTimers(): void {
  byHandle.clear();
  byId.clear();
}

export function fireTimer(id: number): void {
  const timer = byId.get(id);
  if (timer === undefined) return;
  byId.delete(id);
  byHandle.delete(timer.handle);
  if (timer.repeats) arm(timer);
  timer.callback();
}

export function installTimers(): void {
  defineBuiltIns(globalThis, {
    setTimeout: (callback: unknown, delay?: unknown, ...args: unknown[]) =>
      start(callback, delay, args, false),
    setInterval: (callback: unknown, delay?: unknown, ...args: unknown[]) =>
      start(callback, delay, args, true),
    clearTimeout: clear,
    clearInterval: clear,
  });
}
