// Iterator methods that the engine lacks.

import { Helper, iterate, open, requireObject, type Source } from "../iterators/helper.ts";
import { createProperty, enumerableKeys } from "../shared/objects.ts";
import { type Options, strictChoice } from "../shared/options.ts";

type ZipMode = "shortest" | "longest" | "strict";

export function chunks(source: Source, size: number): Iterator<unknown[]> {
  checkSize(size);
  return new Helper([source], generateChunks(source, size));
}

export function windows(source: Source, size: number, undersized: unknown): Iterator<unknown[]> {
  checkSize(size);
  const choice = strictChoice({ undersized }, "undersized", ["only-full", "allow-partial"]);
  return new Helper([source], generateWindows(source, size, choice === "allow-partial"));
}

export function includes(source: Source, wanted: unknown, skipped = 0): boolean {
  if (!Number.isInteger(skipped) && skipped !== Infinity) {
    throw new TypeError("The number of elements to skip must be an integer");
  }
  const rest = Iterator.from(source).drop(skipped);
  return rest.some((item) => item === wanted || Object.is(item, wanted));
}

export function join(source: Source, separator: string | undefined): string {
  return [...iterate(source)].join(separator);
}

export function zip(inputs: Iterable<unknown>, options: Options | undefined): Iterator<unknown[]> {
  const mode = zipMode(options);
  const sources = Array.from(requireObject(inputs), open);
  const padding = mode === "longest" ? options?.padding : undefined;
  const fillers = Iterator.from(open(padding ?? [])).take(sources.length);
  return new Helper(sources, generateRows(sources, mode, fillers.toArray()));
}

export function zipKeyed(inputs: object, options: Options | undefined): Iterator<object> {
  const mode = zipMode(options);
  const keys = enumerableKeys(requireObject(inputs)).filter(
    (key) => Reflect.get(inputs, key) !== undefined,
  );
  const sources = keys.map((key) => open(Reflect.get(inputs, key)));
  const padding = keys.map((key) => Reflect.get(options?.padding ?? {}, key));
  function* generateRecords() {
    for (const row of generateRows(sources, mode, padding)) {
      const record: object = Object.create(null);
      for (const [index, key] of keys.entries()) createProperty(record, key, row[index]);
      yield record;
    }
  }
  return new Helper(sources, generateRecords());
}

function* generateChunks(source: Source, size: number): Generator<unknown[]> {
  let chunk: unknown[] = [];
  for (const item of iterate(source)) {
    if (chunk.push(item) < size) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}

function* generateWindows(source: Source, size: number, partial: boolean): Generator<unknown[]> {
  const window: unknown[] = [];
  for (const item of iterate(source)) {
    if (window.push(item) > size) window.shift();
    if (window.length === size) yield [...window];
  }
  if (partial && window.length > 0 && window.length < size) yield window;
}

function* generateRows(sources: Source[], mode: ZipMode, padding: unknown[]): Generator<unknown[]> {
  const unfinished = new Set(sources.keys());
  try {
    while (true) {
      const row: unknown[] = [];
      for (const [index, source] of sources.entries()) {
        const step = unfinished.has(index) ? source.next() : undefined;
        if (step?.done) unfinished.delete(index);
        if (step?.done && mode === "shortest") return;
        row.push(step === undefined || step.done ? padding[index] : step.value);
      }
      if (unfinished.size === 0) return;
      if (mode === "strict" && unfinished.size < sources.length) {
        throw new TypeError("The iterators have different lengths");
      }
      yield row;
    }
  } finally {
    for (const index of [...unfinished].reverse()) sources[index]?.return?.();
  }
}

function zipMode(options: Options | undefined): ZipMode {
  return strictChoice(options, "mode", ["shortest", "longest", "strict"]);
}

function checkSize(size: number): void {
  if (!Number.isInteger(size)) throw new TypeError("The size must be an integer");
  if (size < 1 || size >= 2 ** 32) throw new RangeError("The size must be from 1 to 2 ** 32 - 1");
}
