import { checkKeys } from "../options.ts";
import { type CallHandle, core, type SupervisorHandle } from "./native.ts";
import type { CommandRequest, SupervisorPolicy } from "./types.ts";

const REQUEST_KEYS = [
  ...["command", "args", "cwd", "env", "stdin", "timeoutMs", "maxOutputBytes"],
  ...["context", "toolName", "capabilities", "approvalGrant", "abortSignal"],
];

export function policyText(policy: SupervisorPolicy): string {
  return JSON.stringify(policy) ?? "null";
}

/** The part that the supervisor checks. */
export function requestText(request: CommandRequest): string {
  checkKeys("A command's request", request, REQUEST_KEYS);
  const { command, args, cwd, env, timeoutMs, maxOutputBytes } = request;
  return JSON.stringify({ command, args, cwd, env, timeoutMs, maxOutputBytes });
}

function bytesOf(stdin: unknown): Uint8Array | undefined {
  if (typeof stdin === "string") return new TextEncoder().encode(stdin);
  if (stdin === undefined || stdin instanceof Uint8Array) return stdin;
  throw new TypeError("stdin must be a string or a Uint8Array.");
}

/** Copies the request, so that what runs is what was checked. */
export function createCall(supervisor: SupervisorHandle, request: CommandRequest): CallHandle {
  const checked = requestText(request);
  const { approvalGrant: _, ...context } = request.context ?? {};
  const { toolName, capabilities } = request;
  const details = JSON.stringify({ context, toolName, capabilities });
  return core().createCommandCall(supervisor, checked, details, bytesOf(request.stdin));
}
