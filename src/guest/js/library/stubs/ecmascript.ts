// Language built-ins that this version of QuickJS lacks or gets wrong.

import type { Options } from "../shared/options.ts";
import type { Mapper } from "../units/array-from-async.ts";
import type { Reviver } from "../units/json.ts";
import { defineBuiltIns } from "./define.ts";

export function installEcmaScript(): void {
  defineBuiltIns(Array, {
    fromAsync(items: unknown, map?: Mapper, thisArg?: unknown) {
      return native.load("array-from-async").fromAsync(this, items, map, thisArg);
    },
  });
  // Programs assign `stackTraceLimit` and read it back, but the engine does not consult it.
  defineBuiltIns(Error, { captureStackTrace, stackTraceLimit: 10 });
  for (const name of ["dispose", "asyncDispose"]) {
    Object.defineProperty(Symbol, name, { value: Symbol(`Symbol.${name}`) });
  }
  installByteMethods();
  replaceIteratorHelpers();
  installIteratorMethods();
  installJsonSourceText();
}

function captureStackTrace(target: object, above?: unknown): void {
  const frames = (new Error().stack ?? "").split("\n").slice(1);
  // A frame is only text, so the function to hide is recognised by its name.
  const marker = typeof above === "function" ? `at ${above.name} (` : undefined;
  const hidden = marker === undefined ? 0 : frames.findIndex((line) => line.includes(marker)) + 1;
  defineBuiltIns(target, { stack: frames.slice(hidden).join("\n") });
}

function installByteMethods(): void {
  const unit = () => native.load("byte-text");
  defineBuiltIns(Uint8Array, {
    fromBase64: (text: unknown, options?: Options) => unit().fromBase64(text, options),
    fromHex: (text: unknown) => unit().fromHex(text),
  });
  defineBuiltIns(Uint8Array.prototype, {
    toBase64(options?: Options) {
      return unit().toBase64(this, options);
    },
    toHex() {
      return unit().toHex(this);
    },
    setFromBase64(text: unknown, options?: Options) {
      return unit().setFromBase64(this, text, options);
    },
    setFromHex(text: unknown) {
      return unit().setFromHex(this, text);
    },
  });
}

function replaceIteratorHelpers(): void {
  defineBuiltIns(Iterator, {
    concat: (...inputs: Iterable<unknown>[]) => native.load("iterator-basics").concat(inputs),
  });
  for (const name of ["map", "filter", "flatMap", "take", "drop"] as const) {
    defineBuiltIns(Iterator.prototype, {
      [name](this: Iterator<unknown>, argument: never) {
        return native.load("iterator-basics")[name](this, argument);
      },
    });
  }
}

function installIteratorMethods(): void {
  const unit = () => native.load("iterator-extras");
  defineBuiltIns(Iterator, {
    zip: (inputs: Iterable<unknown>, options?: Options) => unit().zip(inputs, options),
    zipKeyed: (inputs: object, options?: Options) => unit().zipKeyed(inputs, options),
  });
  defineBuiltIns(Iterator.prototype, {
    chunks(this: Iterator<unknown>, size: number) {
      return unit().chunks(this, size);
    },
    windows(this: Iterator<unknown>, size: number, undersized?: unknown) {
      return unit().windows(this, size, undersized);
    },
    includes(this: Iterator<unknown>, wanted: unknown, skipped?: number) {
      return unit().includes(this, wanted, skipped);
    },
    join(this: Iterator<unknown>, separator?: string) {
      return unit().join(this, separator);
    },
    [Symbol.dispose](this: Iterator<unknown>) {
      this.return?.();
    },
  });
}

/** Programs that use neither raw JSON nor a reviver's context keep the engine's own speed. */
function installJsonSourceText(): void {
  const engine = { parse: JSON.parse, stringify: JSON.stringify };
  let rawValuesExist = false;
  defineBuiltIns(JSON, {
    rawJSON(text: unknown) {
      rawValuesExist = true;
      return native.load("json").rawJSON(text);
    },
    isRawJSON: (value: unknown) => rawValuesExist && native.load("json").isRawJSON(value),
    stringify(value: unknown, replacer?: never, space?: string | number) {
      if (!rawValuesExist) return engine.stringify(value, replacer, space);
      return native.load("json").stringifyWithRaw(engine.stringify, value, replacer, space);
    },
    parse(text: string, reviver?: Reviver) {
      const ignoresContext = typeof reviver !== "function" || reviver.length === 2;
      if (ignoresContext) return engine.parse(text, reviver);
      return native.load("json").parseWithSource(`${text}`, reviver);
    },
  });
}
