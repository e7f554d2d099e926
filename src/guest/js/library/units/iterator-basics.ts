// Replaces the engine's lazy iterator helpers, which have two bugs. Stopping one early throws if
// its source has no `return` method, as in `map.values().filter(f).find(g)`, and `map` leaks every
// item that passes through it.

import { Helper, iterate, open, requireObject, type Source } from "../iterators/helper.ts";

type Callback = (item: unknown, index: number) => unknown;

export function map(source: Source, transform: Callback): Source {
  checkCallback(transform);
  function* generate() {
    let index = 0;
    for (const item of iterate(source)) yield transform(item, index++);
  }
  return new Helper([source], generate());
}

export function filter(source: Source, keep: Callback): Source {
  checkCallback(keep);
  function* generate() {
    let index = 0;
    for (const item of iterate(source)) if (keep(item, index++)) yield item;
  }
  return new Helper([source], generate());
}

export function flatMap(source: Source, expand: Callback): Source {
  checkCallback(expand);
  function* generate() {
    let index = 0;
    for (const item of iterate(source)) yield* iterate(open(expand(item, index++)));
  }
  return new Helper([source], generate());
}

export function take(source: Source, limit: number): Source {
  let remaining = toCount(limit);
  function* generate() {
    if (remaining === 0) {
      source.return?.();
      return;
    }
    for (const item of iterate(source)) {
      yield item;
      if (--remaining === 0) return;
    }
  }
  return new Helper([source], generate());
}

export function drop(source: Source, limit: number): Source {
  const count = toCount(limit);
  return filter(source, (_, index) => index >= count);
}

export function concat(inputs: Iterable<unknown>[]): Source {
  for (const input of inputs) checkCallback(requireObject(input)[Symbol.iterator]);
  function* generate() {
    for (const input of inputs) yield* input;
  }
  return new Helper([], generate());
}

function checkCallback(callback: unknown): void {
  if (typeof callback !== "function") throw new TypeError("not a function");
}

function toCount(limit: number): number {
  const count = Math.trunc(limit);
  if (count >= 0) return count;
  throw new RangeError("The count must be a number and not negative");
}
