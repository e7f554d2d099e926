// Which headers cross the proxy.

import type { IncomingMessage } from "node:http";
import type { HeaderValues } from "./upstream.ts";

const ALWAYS_FORWARDED = /^(mcp-protocol-version|traceparent|tracestate)$/;
const LEGACY = /^(mcp-session-id|last-event-id)$/;
const MIRRORED = /^mcp-(method|name|param-.+)$/;

/** Hop-by-hop ones, cookies, and what describes bytes that have since been rewritten. */
const NOT_RETURNED = new Set([
  ...["connection", "keep-alive", "proxy-authenticate", "proxy-connection", "te", "trailer"],
  ...["transfer-encoding", "upgrade", "alt-svc", "set-cookie", "content-encoding"],
  ...["content-length", "content-digest", "repr-digest", "etag"],
]);

export function headersOf(request: IncomingMessage): HeaderValues {
  const { "set-cookie": _, ...single } = request.headers;
  return single as HeaderValues;
}

function picked(headers: HeaderValues, wanted: (name: string) => boolean): HeaderValues {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => wanted(name)));
}

/** Those that say whose request it is, whatever it asks for. */
export function callerHeaders(
  headers: HeaderValues,
  isModern: boolean,
  withAuthorization: boolean,
): HeaderValues {
  return picked(headers, (name) => {
    if (name === "authorization") return withAuthorization;
    return ALWAYS_FORWARDED.test(name) || (!isModern && LEGACY.test(name));
  });
}

/** Those that belong to this one request. Only the modern revision's are held to its body. */
export function messageHeaders(headers: HeaderValues, isModern: boolean): HeaderValues {
  return picked(headers, (name) => name === "accept" || (isModern && MIRRORED.test(name)));
}

export function returnedHeaders(headers: Headers): HeaderValues {
  const ofThisHop = (headers.get("connection") ?? "").toLowerCase().split(/\s*,\s*/);
  const isReturned = (name: string) => !NOT_RETURNED.has(name) && !ofThisHop.includes(name);
  return picked(Object.fromEntries(headers), isReturned);
}
