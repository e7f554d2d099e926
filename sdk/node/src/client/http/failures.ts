// Whether a request whose connection failed can have taken effect.

import { ConnectionError } from "../errors.ts";
import type { Address } from "./address.ts";

/** After these, the server has not had the whole request. The last two are Bun's. */
const UNSENT_CODES = new Set([
  ...["ECONNREFUSED", "ENOENT", "ENOTFOUND", "EAI_AGAIN", "EPIPE"],
  ...["ConnectionRefused", "FailedToOpenSocket"],
]);

function wasUnsent({ code = "", syscall }: NodeJS.ErrnoException, address: Address): boolean {
  if (syscall === "connect" || UNSENT_CODES.has(code) || /CERT|TLS|VERIFY/.test(code)) return true;
  // A Unix socket is reset only if it is closed with bytes unread.
  return "socketPath" in address.destination && syscall === "read" && code === "ECONNRESET";
}

export function lost(address: Address, cause: NodeJS.ErrnoException): ConnectionError {
  const message = `The connection to ${address.url} was lost: ${cause.message}.`;
  return new ConnectionError(message, "connection.lost", { cause });
}

export function unanswered(address: Address, cause: NodeJS.ErrnoException): ConnectionError {
  if (!wasUnsent(cause, address)) return lost(address, cause);
  const message = `${address.url} cannot be reached: ${cause.message || cause.code}.`;
  return new ConnectionError(message, "connection.failed", { cause });
}
