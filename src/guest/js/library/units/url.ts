import { withCode } from "../shared/errors.ts";
import { CUSTOM_INSPECT, nameClass } from "../shared/objects.ts";
import { parseUrl } from "../url/parse.ts";
import { parsePairs, Query, serializePairs } from "../url/query.ts";
import { hostAndPort, isSpecial, prefixed, serialize, type UrlRecord } from "../url/record.ts";
import { URLSearchParams } from "../url/search-params.ts";
import {
  setCredential,
  setFragment,
  setHost,
  setPath,
  setPort,
  setQuery,
  setScheme,
} from "../url/setters.ts";
import type { InspectOptions } from "./inspect.ts";

export { URLSearchParams };

const PRINTED_PARTS = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "searchParams",
  "hash",
] as const;

export class URL {
  #url: UrlRecord;
  /** Both are made when `searchParams` is first read. */
  #query: Query | undefined;
  #searchParams: URLSearchParams | undefined;

  constructor(input: unknown, base?: unknown) {
    this.#url = parseOrThrow(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parse(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  get href(): string {
    return serialize(this.#withEdits());
  }

  set href(value: unknown) {
    this.#url = parseOrThrow(value, undefined);
    this.#resetPairs();
  }

  get origin(): string {
    return originOf(this.#url);
  }

  get protocol(): string {
    return `${this.#url.scheme}:`;
  }

  set protocol(value: unknown) {
    setScheme(this.#url, `${value}`);
  }

  get username(): string {
    return this.#url.username;
  }

  set username(value: unknown) {
    setCredential(this.#url, "username", `${value}`);
  }

  get password(): string {
    return this.#url.password;
  }

  set password(value: unknown) {
    setCredential(this.#url, "password", `${value}`);
  }

  get host(): string {
    return hostAndPort(this.#url);
  }

  set host(value: unknown) {
    setHost(this.#url, `${value}`, "host");
  }

  get hostname(): string {
    return this.#url.host ?? "";
  }

  set hostname(value: unknown) {
    setHost(this.#url, `${value}`, "hostname");
  }

  get port(): string {
    return this.#url.port;
  }

  set port(value: unknown) {
    setPort(this.#url, `${value}`);
  }

  get pathname(): string {
    return this.#url.path;
  }

  set pathname(value: unknown) {
    setPath(this.#url, `${value}`);
  }

  get search(): string {
    return prefixed("?", this.#withEdits().query);
  }

  set search(value: unknown) {
    setQuery(this.#url, `${value}`);
    this.#resetPairs();
  }

  get hash(): string {
    return prefixed("#", this.#url.fragment);
  }

  set hash(value: unknown) {
    setFragment(this.#url, `${value}`);
  }

  get searchParams(): URLSearchParams {
    this.#query ??= new Query(parsePairs(this.#url.query ?? ""));
    this.#searchParams ??= new URLSearchParams(this.#query);
    return this.#searchParams;
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }

  [CUSTOM_INSPECT](depth: number, options: InspectOptions): unknown {
    if (depth < 0) return this;
    const parts = Object.fromEntries(PRINTED_PARTS.map((name) => [name, this[name]]));
    return `${this.constructor.name} ${native.load("inspect").inspect(parts, options)}`;
  }

  /** The record, after any changes made through `searchParams`. */
  #withEdits(): UrlRecord {
    if (this.#query?.isEdited) {
      this.#url.query = serializePairs(this.#query.pairs) || null;
      this.#query.isEdited = false;
    }
    return this.#url;
  }

  #resetPairs(): void {
    if (this.#query === undefined) return;
    this.#query.pairs = parsePairs(this.#url.query ?? "");
    this.#query.isEdited = false;
  }
}

nameClass(URL, "URL");

function parse(input: unknown, base: unknown): UrlRecord | undefined {
  if (base === undefined) return parseUrl(`${input}`);
  const baseUrl = parseUrl(`${base}`);
  return baseUrl && parseUrl(`${input}`, baseUrl);
}

function parseOrThrow(input: unknown, base: unknown): UrlRecord {
  const url = parse(input, base);
  if (url !== undefined) return url;
  const error = withCode(new TypeError("Invalid URL"), "ERR_INVALID_URL");
  throw Object.assign(error, { input: `${input}` }, base !== undefined && { base: `${base}` });
}

function originOf(url: UrlRecord): string {
  if (url.scheme === "blob") {
    const creator = parseUrl(url.path);
    return creator && /^https?$/.test(creator.scheme) ? originOf(creator) : "null";
  }
  return isSpecial(url) && url.scheme !== "file" ? `${url.scheme}://${hostAndPort(url)}` : "null";
}
