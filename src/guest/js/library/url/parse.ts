// The WHATWG URL parser. The standard steps through the text a character at a time. This cuts it
// at delimiters instead, which leaves the scanning to the engine's native string methods.

import { parseHost } from "./host.ts";
import { resolvePath, startsWithDrive } from "./path.ts";
import { percentEncode } from "./percent.ts";
import { cut, DEFAULT_PORTS, hasOpaquePath, isSpecial, type UrlRecord } from "./record.ts";

export const SCHEME = /^[a-z][a-z\d+.-]*(?=:)/i;

const MAX_PORT = 65535;

/** Returns undefined if the text is not a valid URL. */
export function parseUrl(input: string, base?: UrlRecord): UrlRecord | undefined {
  const [beforeFragment, fragment] = cut(withoutLineBreaks(trimControls(input)), "#");
  const [beforeQuery, query] = cut(beforeFragment, "?");
  const ownScheme = SCHEME.exec(beforeQuery)?.[0].toLowerCase();
  const scheme = ownScheme ?? base?.scheme;
  if (scheme === undefined) return undefined;

  const url: UrlRecord = {
    scheme,
    username: "",
    password: "",
    host: null,
    port: "",
    path: "",
    query: null,
    fragment: fragment && percentEncode(fragment, "fragment"),
  };
  url.query = query && encodeQuery(url, query);
  if (ownScheme === undefined && base !== undefined && hasOpaquePath(base)) {
    const isOnlyFragment = beforeFragment === "" && fragment !== null;
    return isOnlyFragment ? { ...base, fragment: url.fragment } : undefined;
  }

  // `http:page` is relative to an http base, though it names a scheme.
  const isRelative = ownScheme === undefined || (isSpecial(url) && scheme === base?.scheme);
  const rest = ownScheme === undefined ? beforeQuery : beforeQuery.slice(ownScheme.length + 1);
  return withLocation(url, forwardSlashes(url, rest), isRelative ? base : undefined);
}

/** Fills in what lies between the scheme and the query. */
function withLocation(url: UrlRecord, text: string, base?: UrlRecord): UrlRecord | undefined {
  const hasAuthority = text.startsWith("//");
  if (base !== undefined && !hasAuthority) {
    const { username, password, host, port } = base;
    const inherited = { ...url, username, password, host, port };
    if (text === "") return { ...inherited, path: base.path, query: url.query ?? base.query };
    return { ...inherited, path: resolvePath(url, base.path, text) };
  }
  if (url.scheme === "file") return withFileLocation(url, text);
  if (isSpecial(url)) return withAuthority(url, text.replace(/^\/+/, ""));
  if (hasAuthority) return withAuthority(url, text.slice(2));
  if (text.startsWith("/")) return { ...url, path: resolvePath(url, "", text) };
  // A final space is escaped, or it would be trimmed once the query and fragment were removed.
  return { ...url, path: percentEncode(text, "opaque").replace(/ $/, "%20") };
}

function withFileLocation(url: UrlRecord, text: string): UrlRecord | undefined {
  if (!text.startsWith("//")) return { ...url, host: "", path: resolvePath(url, "", text) };
  const rest = text.slice(2);
  if (startsWithDrive(rest)) return { ...url, host: "", path: resolvePath(url, "", rest) };
  const [hostText, path] = cut(rest, "/");
  const host = parseFileHost(hostText);
  if (host === undefined) return undefined;
  return { ...url, host, path: resolvePath(url, "", `/${path ?? ""}`) };
}

function withAuthority(url: UrlRecord, text: string): UrlRecord | undefined {
  const [authority, path] = cut(text, "/");
  const at = authority.lastIndexOf("@");
  const [username, password] = cut(authority.slice(0, Math.max(at, 0)), ":");
  const [hostText, portText] = cutPort(authority.slice(at + 1));
  if (hostText === "" && authority !== "") return undefined;

  const host = parseHost(hostText, isSpecial(url));
  const port = parsePort(url, portText ?? "");
  if (host === undefined || port === undefined) return undefined;
  return {
    ...url,
    username: percentEncode(username, "credentials"),
    password: percentEncode(password ?? "", "credentials"),
    host,
    port,
    path: path === null && !isSpecial(url) ? "" : resolvePath(url, "", `/${path ?? ""}`),
  };
}

export function parseFileHost(text: string): string | undefined {
  const host = text === "" ? "" : parseHost(text, true);
  return host === "localhost" ? "" : host;
}

/** The colons inside an IPv6 address do not start a port. */
export function cutPort(text: string): [host: string, port: string | null] {
  const afterAddress = text.startsWith("[") ? text.indexOf("]") + 1 : 0;
  const [rest, port] = cut(text.slice(afterAddress), ":");
  return [text.slice(0, afterAddress) + rest, port];
}

export function parsePort(url: UrlRecord, text: string): string | undefined {
  if (text === "") return "";
  if (/\D/.test(text) || Number(text) > MAX_PORT) return undefined;
  const port = String(Number(text));
  return port === DEFAULT_PORTS.get(url.scheme) ? "" : port;
}

export function encodeQuery(url: UrlRecord, query: string): string {
  return percentEncode(query, isSpecial(url) ? "specialQuery" : "query");
}

export function forwardSlashes(url: UrlRecord, text: string): string {
  return isSpecial(url) ? text.replaceAll("\\", "/") : text;
}

export function withoutLineBreaks(text: string): string {
  return text.replace(/[\t\n\r]/g, "");
}

function trimControls(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charAt(start) <= " ") start++;
  while (start < end && text.charAt(end - 1) <= " ") end--;
  return text.slice(start, end);
}
