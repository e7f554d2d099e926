/** What each file in `units/` exports, by file name. */
interface Units {
  "array-from-async": typeof import("./units/array-from-async.ts");
  "byte-text": typeof import("./units/byte-text.ts");
  "console-extras": typeof import("./units/console-extras.ts");
  crypto: typeof import("./units/crypto.ts");
  "date-format": typeof import("./units/date-format.ts");
  format: typeof import("./units/format.ts");
  inspect: typeof import("./units/inspect.ts");
  "iterator-basics": typeof import("./units/iterator-basics.ts");
  "iterator-extras": typeof import("./units/iterator-extras.ts");
  json: typeof import("./units/json.ts");
  "number-format": typeof import("./units/number-format.ts");
  "structured-clone": typeof import("./units/structured-clone.ts");
  "text-encoding": typeof import("./units/text-encoding.ts");
  url: typeof import("./units/url.ts");
}

type ConsoleLevel = "log" | "info" | "debug" | "warn" | "error";

interface Native {
  /** Evaluates a unit on first use. The built-ins are frozen by then. */
  load<Name extends keyof Units>(unit: Name): Units[Name];
  /** Emits the text of one console call, which has no trailing newline. */
  print(level: ConsoleLevel, text: string): void;
  /** Queues a microtask. An exception in it fails the run. */
  enqueue(callback: unknown): void;
  encodeUtf8(wellFormed: string): ArrayBuffer;
  /** Returns undefined when the bytes are not valid UTF-8. */
  decodeUtf8(buffer: ArrayBuffer, offset: number, length: number): string | undefined;
  promiseState(promise: Promise<unknown>): ["pending"] | ["fulfilled" | "rejected", unknown];
}

/** A free variable of every bundle. It is not a global, so programs cannot reach it. */
declare const native: Native;
