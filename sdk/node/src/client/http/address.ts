// Where a server is, and how a path is written for it.

export interface Address {
  /** For messages. */
  url: string;
  token: string;
  isSecure: boolean;
  /** What precedes `/v1`, behind a proxy. */
  prefix: string;
  destination: { socketPath: string } | { host: string; port: string; ca: string | undefined };
}

export type Query = Record<string, string | number | boolean | undefined>;

const SOCKET_SCHEME = "unix:";
const HEADER_TEXT = /^[\x21-\x7e]+$/;

function readToken(given: unknown, name: string): string {
  // One that comes from a file often ends in a line break.
  const token = typeof given === "string" ? given.trim() : "";
  if (token === "") throw new TypeError(`${name} is missing. \`mantlet tokens create\` makes one.`);
  if (HEADER_TEXT.test(token)) return token;
  throw new TypeError(`${name} holds a space, a control character or one that is not ASCII.`);
}

function readUrl(text: string, name: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new TypeError(`${name} must be http://HOST:PORT, https://HOST:PORT or unix:PATH.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new TypeError(`${name} cannot have a user, a password, a query or a fragment.`);
  }
  return url;
}

/** `names` are what the errors call the first two. */
export function toAddress(
  given: { url: unknown; token: unknown; ca?: string | undefined },
  names = { url: "The server's URL", token: "The token" },
): Address {
  const text = typeof given.url === "string" ? given.url.trim() : "";
  const isSocket = text.startsWith(SOCKET_SCHEME) && text !== SOCKET_SCHEME;
  const url = isSocket ? undefined : readUrl(text, names.url);
  const token = readToken(given.token, names.token);
  const isSecure = url?.protocol === "https:";
  if (given.ca !== undefined && !isSecure) throw new TypeError("ca needs an https:// URL.");

  if (url === undefined) {
    const destination = { socketPath: text.slice(SOCKET_SCHEME.length) };
    return { url: text, token, isSecure, prefix: "", destination };
  }
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const prefix = url.pathname.replace(/\/+$/, "");
  return {
    url: text,
    token,
    isSecure,
    prefix,
    destination: { host, port: url.port, ca: given.ca },
  };
}

/** One step of a path. A proxy would resolve dots, and so reach another route. */
export function segment(name: string, text: unknown): string {
  if (typeof text === "string" && !["", ".", ".."].includes(text) && text.isWellFormed()) {
    return encodeURIComponent(text);
  }
  throw new TypeError(`${name} cannot be ${JSON.stringify(text)}.`);
}

export function withQuery(path: string, query: Query = {}): string {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) parameters.set(key, String(value));
  }
  return parameters.size === 0 ? path : `${path}?${parameters}`;
}
