// Assignment to one part of a URL. As the standard says, a value that does not fit is ignored.

import { parseHost } from "./host.ts";
import {
  cutPort,
  encodeQuery,
  forwardSlashes,
  parseFileHost,
  parsePort,
  SCHEME,
  withoutLineBreaks,
} from "./parse.ts";
import { resolvePath } from "./path.ts";
import { percentEncode } from "./percent.ts";
import {
  DEFAULT_PORTS,
  hasCredentials,
  hasOpaquePath,
  isSpecial,
  type UrlRecord,
} from "./record.ts";

export function setScheme(url: UrlRecord, value: string): void {
  const scheme = SCHEME.exec(`${withoutLineBreaks(value)}:`)?.[0].toLowerCase();
  if (scheme === undefined || DEFAULT_PORTS.has(scheme) !== isSpecial(url)) return;
  if (scheme === "file" && (hasCredentials(url) || url.port !== "")) return;
  if (url.scheme === "file" && url.host === "") return;
  url.scheme = scheme;
  if (url.port === DEFAULT_PORTS.get(scheme)) url.port = "";
}

export function setCredential(url: UrlRecord, part: "username" | "password", value: string): void {
  if (namesServer(url)) url[part] = percentEncode(value, "credentials");
}

export function setHost(url: UrlRecord, value: string, part: "host" | "hostname"): void {
  if (hasOpaquePath(url)) return;
  const [text = ""] = forwardSlashes(url, withoutLineBreaks(value)).split(/[/?#]/, 1);
  if (url.scheme === "file") {
    url.host = parseFileHost(text) ?? url.host;
    return;
  }

  const [hostText, port] = cutPort(text);
  if (port !== null && part === "hostname") return;
  const needsHost = port !== null || hasCredentials(url) || url.port !== "";
  if (hostText === "" && (needsHost || url.host === null)) return;
  const host = parseHost(hostText, isSpecial(url));
  if (host === undefined) return;
  url.host = host;
  if (port) setPort(url, port);
}

export function setPort(url: UrlRecord, value: string): void {
  const digits = value === "" ? "" : /^\d+/.exec(withoutLineBreaks(value))?.[0];
  if (digits !== undefined && namesServer(url)) url.port = parsePort(url, digits) ?? url.port;
}

export function setPath(url: UrlRecord, value: string): void {
  if (hasOpaquePath(url)) return;
  const text = forwardSlashes(url, withoutLineBreaks(value));
  const mayBeEmpty = url.host !== null && !isSpecial(url);
  url.path = text === "" && mayBeEmpty ? "" : resolvePath(url, "", text);
}

export function setQuery(url: UrlRecord, value: string): void {
  const text = withoutLineBreaks(value.replace(/^\?/, ""));
  url.query = value === "" ? null : encodeQuery(url, text);
}

export function setFragment(url: UrlRecord, value: string): void {
  const text = withoutLineBreaks(value.replace(/^#/, ""));
  url.fragment = value === "" ? null : percentEncode(text, "fragment");
}

/** Only such a URL can have credentials or a port. */
function namesServer(url: UrlRecord): boolean {
  return Boolean(url.host) && url.scheme !== "file";
}
