import type { IncomingMessage, Server } from "node:http";
import type { Guard, ToolContext } from "../guard/interface.ts";
import type { Inventory, InventoryServer } from "../lockfile/types.ts";
import type { OutputGuard, OutputGuardOptions } from "../output/types.ts";

interface McpServerOptions {
  /** By default the host's name, a dash, and eight digits of the URL's hash. */
  serverId?: string | undefined;
  /** Allows plain HTTP to a host other than this one. */
  allowInsecureHttp?: boolean | undefined;
  fetch?: typeof fetch | undefined;
}

export interface McpScanOptions extends McpServerOptions {
  endpoint: string | URL;
  headers?: Record<string, string> | undefined;
  /** By default 2025-11-25, and 2026-07-28 for a server that refuses that. */
  protocolVersion?: string | undefined;
  /** For each request. 15 seconds by default. */
  timeoutMs?: number | undefined;
}

export interface McpClientMessage {
  jsonrpc: "2.0";
  id?: string | number;
  method: string;
  params?: Record<string, unknown>;
}

export interface McpHttpProxyOptions extends McpServerOptions {
  upstream: string | URL;
  /** What `createDvar` or `createGuard` resolved to. */
  runtime: Guard;
  /** They replace a client's headers of the same names. */
  upstreamHeaders?: Record<string, string> | undefined;
  forwardAuthorization?: boolean | undefined;
  /** Of a request. 1 MiB by default. */
  maxBodyBytes?: number | undefined;
  /** Gives tools their capabilities, annotations and hashes. By default the lockfile does. */
  inventory?: Inventory | InventoryServer | undefined;
  /** It applies in every mode, and after the runtime's own. */
  outputGuard?: OutputGuard | OutputGuardOptions | undefined;
  /** Says who is calling, for each message that is judged and for `tools/list`. */
  contextResolver?:
    | ((request: IncomingMessage, message: McpClientMessage) => ToolContext | Promise<ToolContext>)
    | undefined;
  /** Believes `x-dvar-principal-id` and the like. Only for callers that cannot forge them. */
  trustIdentityHeaders?: boolean | undefined;
  /** The web pages that may call, beside those on this machine. */
  allowedOrigins?: string[] | undefined;
}

export interface McpHttpProxy {
  readonly server: Server;
  /** By default on 127.0.0.1, at a port that is free. */
  listen(address?: {
    host?: string | undefined;
    port?: number | undefined;
  }): Promise<{ host: string; port: number; url: string }>;
  /** Ends open streams, and gives calls in progress five seconds. */
  close(): Promise<void>;
}
