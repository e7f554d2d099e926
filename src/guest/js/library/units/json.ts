// JSON.rawJSON and a reviver's `context.source`, both built on the engine's parser and serialiser.

import { createProperty, isObject } from "../shared/objects.ts";

export type Reviver = (key: string, value: unknown, context?: { source?: string }) => unknown;
type Replacer = (this: unknown, key: string, value: unknown) => unknown;
type RawJson = { rawJSON: string };
type Tree = Record<string, unknown>;

const rawValues = new WeakSet<object>();

export function rawJSON(value: unknown): RawJson {
  const text = `${value}`;
  if (isObject(JSON.parse(text)) || text !== text.trim()) {
    throw new SyntaxError("Raw JSON must be one primitive with no surrounding whitespace");
  }
  const raw = Object.freeze(Object.assign(Object.create(null), { rawJSON: text }));
  rawValues.add(raw);
  return raw;
}

export function isRawJSON(value: unknown): value is RawJson {
  return rawValues.has(value as object);
}

/**
 * Every number, raw or not, is written as an index into a list of texts, and swapped back
 * afterwards. Unlike a marker string, an index cannot collide with the program's own data.
 */
export function stringifyWithRaw(
  stringify: typeof JSON.stringify,
  root: unknown,
  replacer: Replacer | unknown[] | undefined,
  space: string | number | undefined,
): string | undefined {
  const texts: string[] = [];
  const allowed = Array.isArray(replacer) ? keyFilter(replacer) : undefined;
  function substitute(this: unknown, key: string, original: unknown): unknown {
    const value = typeof replacer === "function" ? replacer.call(this, key, original) : original;
    if (isRawJSON(value)) return texts.push(value.rawJSON) - 1;
    if (typeof value === "number" || value instanceof Number) {
      return texts.push(stringify(value)) - 1;
    }
    return allowed ? allowed(value) : value;
  }

  // A custom indent could itself look like a token, so tabs stand in for it until the end.
  const indent = stringify([0], undefined, space).slice(2, -3);
  const draft: string | undefined = stringify(root, substitute, indent === "" ? "" : "\t");
  if (draft === undefined) return undefined;
  const restore = (token: string) => (/^\d/.test(token) && texts[Number(token)]) || token;
  return mapPrimitives(draft, restore).replaceAll("\t", () => indent);
}

/** Does the work of a replacer that is a list of keys. Views are reused so that cycles show. */
function keyFilter(list: unknown[]): (value: unknown) => unknown {
  const names = list.filter((key) => typeof key === "string" || typeof key === "number");
  const keys = [...new Set(names.map(String))];
  const views = new Map<object, object>();
  return (value) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    if (value instanceof String || value instanceof Boolean) return value;
    const view = views.get(value) ?? Object.fromEntries(keys.map((k) => [k, (value as Tree)[k]]));
    views.set(value, view);
    return view;
  };
}

/** Parses the text a second time with each primitive quoted, and walks the two trees together. */
export function parseWithSource(text: string, reviver: Reviver): unknown {
  const root = { "": JSON.parse(text) };
  const sources: unknown = JSON.parse(mapPrimitives(text, (token) => JSON.stringify(token)));
  return revive(root, "", sources, reviver);
}

function revive(holder: Tree, key: string, source: unknown, reviver: Reviver): unknown {
  const value = holder[key];
  if (!isObject(value)) {
    // The reviver may have replaced this value while it visited an earlier sibling.
    const isOriginal = typeof source === "string" && Object.is(JSON.parse(source), value);
    return reviver.call(holder, key, value, isOriginal ? { source } : {});
  }
  const keys = Array.isArray(value) ? Array.from(value.keys(), String) : Object.keys(value);
  for (const childKey of keys) {
    const childSource = isObject(source) ? (source as Tree)[childKey] : undefined;
    const revived = revive(value as Tree, childKey, childSource, reviver);
    if (revived === undefined) Reflect.deleteProperty(value, childKey);
    else createProperty(value, childKey, revived);
  }
  return reviver.call(holder, key, value, {});
}

/** Rewrites each primitive value, but no key, of a valid JSON text. */
function mapPrimitives(json: string, rewrite: (token: string) => string): string {
  const tokenStart = /"|[\w.+-]+/g;
  const colon = /\s*:/y;
  const parts: string[] = [];
  let copied = 0;
  for (let match = tokenStart.exec(json); match !== null; match = tokenStart.exec(json)) {
    const end = match[0] === '"' ? endOfString(json, match.index) : tokenStart.lastIndex;
    tokenStart.lastIndex = end;
    colon.lastIndex = end;
    if (colon.test(json)) continue;
    parts.push(json.slice(copied, match.index), rewrite(json.slice(match.index, end)));
    copied = end;
  }
  return parts.join("") + json.slice(copied);
}

function endOfString(json: string, openingQuote: number): number {
  let index = openingQuote + 1;
  while (json[index] !== '"') index += json[index] === "\\" ? 2 : 1;
  return index + 1;
}
