// Collects what a cell produces, within a size that the host accepts.

type Bundle = Record<string, unknown>;

const MIB = 1 << 20;
const BUNDLE_BYTES = 20 * MIB;
const MAX_TEXT_LENGTH = 1_000_000;
/** As JSON, a character takes at most six bytes, so the result's text always fits. */
const RESERVED_FOR_RESULT = 7 * MAX_TEXT_LENGTH;
const MAX_DISPLAYS = 1000;
/** The host takes two million values, since each costs it far more than its text. */
const BYTES_PER_VALUE = 16;

/** The host takes no lone surrogates, and nothing that is nested much deeper than this. */
const MAX_DEPTH = 500;

export function toJson(value: unknown, onValue?: () => void): string {
  const ancestors: unknown[] = [];
  return JSON.stringify(value, function (this: unknown, _key, part) {
    onValue?.();
    if (typeof part === "string") return part.toWellFormed();
    if (typeof part !== "object") return part;
    while (ancestors.length > 0 && ancestors.at(-1) !== this) ancestors.pop();
    if (ancestors.push(part) <= MAX_DEPTH) return part;
    throw new RangeError(`A value that leaves the sandbox may be nested ${MAX_DEPTH} levels deep.`);
  });
}

export class Outcome {
  /** All as JSON, since a cell can change an object after it has shown it. */
  readonly #displays: string[] = [];
  #result: string | undefined;
  #error: string | undefined;
  readonly #notes = new Set<string>();
  #room = BUNDLE_BYTES - RESERVED_FOR_RESULT;

  addDisplay(bundle: Bundle): void {
    if (this.#displays.length === MAX_DISPLAYS) {
      this.#notes.add(`Displays after the first ${MAX_DISPLAYS} were dropped.`);
      return;
    }
    let size = 0;
    const json = toJson(this.#shortened(bundle, "a display"), () => {
      size += BYTES_PER_VALUE;
    });
    size += native.encodeUtf8(json).byteLength;
    if (size > this.#room) {
      this.#notes.add("A display was dropped: a cell's displays may take 13 MiB in all.");
      return;
    }
    this.#room -= size;
    this.#displays.push(json);
  }

  setResult(bundle: Bundle): void {
    this.#result = toJson(this.#shortened(bundle, "the result"));
  }

  setError(name: string, message: string, frames: string): void {
    const title = message === "" ? name : `${name}: ${message}`;
    const traceback = frames === "" ? `${title}\n` : `${title}\n${frames}\n`;
    this.#error = toJson({ name, message, traceback });
  }

  toReply(): string {
    const members = [
      '"type":"finished"',
      `"displays":[${this.#displays.join(",")}]`,
      `"truncated":${toJson([...this.#notes])}`,
    ];
    if (this.#result !== undefined) members.push(`"result":${this.#result}`);
    if (this.#error !== undefined) members.push(`"error":${this.#error}`);
    return `{${members.join(",")}}`;
  }

  #shortened(bundle: Bundle, owner: string): Bundle {
    const text = bundle["text/plain"];
    if (typeof text !== "string" || text.length <= MAX_TEXT_LENGTH) return bundle;
    this.#notes.add(`The text of ${owner} was too long, and lost its middle.`);
    const half = MAX_TEXT_LENGTH / 2;
    const gap = `\n... ${text.length - MAX_TEXT_LENGTH} characters cut ...\n`;
    return { ...bundle, "text/plain": text.slice(0, half) + gap + text.slice(-half) };
  }
}
