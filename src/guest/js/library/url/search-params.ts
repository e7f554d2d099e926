import { withCode } from "../shared/errors.ts";
import { CUSTOM_INSPECT, isObject, nameClass } from "../shared/objects.ts";
import type { InspectOptions } from "../units/inspect.ts";
import { type Pair, parsePairs, Query, serializePairs } from "./query.ts";

type Visitor = (value: string, name: string, params: URLSearchParams) => void;

export class URLSearchParams {
  readonly #query: Query;

  constructor(init: unknown = "") {
    this.#query = init instanceof Query ? init : new Query(pairsFrom(init));
  }

  get size(): number {
    return this.#query.pairs.length;
  }

  get(name: unknown): string | null {
    return this.#query.pairs.find(matching(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    return this.#query.pairs.filter(matching(name)).map(([, value]) => value);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.#query.pairs.some(matching(name, value));
  }

  append(name: unknown, value: unknown): void {
    this.#query.pairs.push([toText(name), toText(value)]);
    this.#query.isEdited = true;
  }

  delete(name: unknown, value?: unknown): void {
    const matches = matching(name, value);
    this.#replace(this.#query.pairs.filter((pair) => !matches(pair)));
  }

  set(name: unknown, value: unknown): void {
    const matches = matching(name);
    const first = this.#query.pairs.findIndex(matches);
    const others = this.#query.pairs.filter((pair) => !matches(pair));
    others.splice(first < 0 ? others.length : first, 0, [toText(name), toText(value)]);
    this.#replace(others);
  }

  sort(): void {
    this.#replace(this.#query.pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  /** Goes by position, so it sees changes made while it runs. */
  *entries(): Generator<Pair> {
    for (let index = 0; index < this.#query.pairs.length; index++) {
      yield [...(this.#query.pairs[index] as Pair)];
    }
  }

  *keys(): Generator<string> {
    for (const [name] of this.entries()) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this.entries()) yield value;
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.entries();
  }

  forEach(visit: Visitor, thisArg?: unknown): void {
    for (const [name, value] of this.entries()) visit.call(thisArg, value, name, this);
  }

  toString(): string {
    return serializePairs(this.#query.pairs);
  }

  [CUSTOM_INSPECT](depth: number, options: InspectOptions): string {
    if (depth < 0) return "[Object]";
    const { inspect } = native.load("inspect");
    const title = this.constructor.name;
    const entries = this.#query.pairs.map(
      ([name, value]) => `${inspect(name)} => ${inspect(value)}`,
    );
    const line = entries.join(", ");
    if (line === "") return `${title} {}`;
    if (line.length <= (options.breakLength ?? Infinity)) return `${title} { ${line} }`;
    return `${title} {\n  ${entries.join(",\n  ")} }`;
  }

  #replace(pairs: Pair[]): void {
    this.#query.pairs = pairs;
    this.#query.isEdited = true;
  }
}

nameClass(URLSearchParams, "URLSearchParams");

function toText(value: unknown): string {
  return `${value}`.toWellFormed();
}

function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wantedName = toText(name);
  const wantedValue = value === undefined ? undefined : toText(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

function pairsFrom(init: unknown): Pair[] {
  if (init === null) return [];
  if (!isObject(init)) return parsePairs(toText(init).replace(/^\?/, ""));
  const items = Symbol.iterator in init ? (init as Iterable<unknown>) : Object.entries(init);
  return Array.from(items, (item) => {
    const pair = isObject(item) ? Array.from(item as Iterable<unknown>, toText) : [];
    if (pair.length === 2) return pair as Pair;
    const error = new TypeError("Each query pair must be an iterable [name, value] tuple");
    throw withCode(error, "ERR_INVALID_TUPLE");
  });
}
