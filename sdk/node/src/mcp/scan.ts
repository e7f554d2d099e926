import { checkTimeout } from "../endpoint.ts";
import { createInventory, createServerInventory } from "../lockfile/index.ts";
import type { Inventory, ListedServer, ListedTool } from "../lockfile/types.ts";
import { checkFunctions, checkKeys } from "../options.ts";
import type { McpScanOptions } from "./types.ts";
import {
  DEFAULT_TIMEOUT_MS,
  invalidOption,
  invalidReply,
  type Manner,
  Refusal,
  Upstream,
} from "./upstream.ts";

const OPTIONS = [
  ...["endpoint", "serverId", "headers", "protocolVersion", "timeoutMs", "allowInsecureHttp"],
  "fetch",
];
const LEGACY = "2025-11-25";
const MODERN = "2026-07-28";
const CLIENT = { name: "mantlet-scan", version: "1" };
const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';

type Listing = Omit<ListedServer, "id">;

async function toolsOf(upstream: Upstream, manner: Manner): Promise<ListedTool[]> {
  const tools = await upstream.listTools(manner);
  if (tools === undefined) throw invalidReply("answered tools/list without a list of tools");
  // A server does not get to declare its tools' capabilities.
  return tools.map((tool) => ({ ...tool, capabilities: undefined }) as ListedTool);
}

async function scanLegacy(upstream: Upstream, asked: string, timeoutMs: number): Promise<Listing> {
  const manner: Manner = { headers: {}, params: {}, timeoutMs };
  const greeting = { protocolVersion: asked, capabilities: {}, clientInfo: CLIENT };
  const { result, headers } = await upstream.ask("initialize", greeting, manner);
  const { protocolVersion = asked, serverInfo, capabilities } = Object(result);
  const session = headers.get("mcp-session-id");
  manner.headers = {
    "mcp-protocol-version": protocolVersion,
    ...(session !== null && { "mcp-session-id": session }),
  };
  try {
    await upstream.tell("POST", INITIALIZED, manner);
    const tools = await toolsOf(upstream, manner);
    return { protocolVersion, serverInfo, advertisedCapabilities: capabilities, tools };
  } finally {
    // A session that cannot be ended expires.
    if (session !== null) await upstream.tell("DELETE", undefined, manner).catch(() => {});
  }
}

async function scanModern(
  upstream: Upstream,
  version: string,
  timeoutMs: number,
): Promise<Listing> {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const manner = { headers: { "mcp-protocol-version": version }, params: { _meta }, timeoutMs };
  const found = Object((await upstream.ask("server/discover", {}, manner)).result);
  return {
    protocolVersion: version,
    serverInfo: found._meta?.["io.modelcontextprotocol/serverInfo"],
    advertisedCapabilities: found.capabilities,
    tools: await toolsOf(upstream, manner),
  };
}

/** The legacy revision comes first, since it is part of the hashes in Dvar's lockfiles. */
async function scanEither(upstream: Upstream, timeoutMs: number): Promise<Listing> {
  try {
    return await scanLegacy(upstream, LEGACY, timeoutMs);
  } catch (failure) {
    if (!(failure instanceof Refusal) || failure.rpcCode === undefined) throw failure;
    return await scanModern(upstream, MODERN, timeoutMs).catch(() => Promise.reject(failure));
  }
}

/** Asks a server on Streamable HTTP what it offers. */
export async function scanMcpServer(options: McpScanOptions): Promise<Inventory> {
  checkKeys("The options of scanMcpServer()", options, OPTIONS);
  checkFunctions(options, ["fetch"]);
  const { protocolVersion: version, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  checkTimeout(timeoutMs, invalidOption);
  if (version !== undefined && !/^\d{4}-\d\d-\d\d$/.test(version)) {
    throw invalidOption(`protocolVersion must be a date, such as ${LEGACY}.`);
  }
  const upstream = new Upstream(options);
  const listing = await (version === undefined
    ? scanEither(upstream, timeoutMs)
    : (version < MODERN ? scanLegacy : scanModern)(upstream, version, timeoutMs));
  const { id, endpoint } = upstream;
  return createInventory([createServerInventory({ id, endpoint, ...listing })]);
}
