import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { http } from "../builtins.ts";
import { isLoopback } from "../endpoint.ts";
import { internalsOf } from "../guard/internals.ts";
import { checkFunctions, checkKeys, positiveInteger } from "../options.ts";
import { policyOf } from "../output/guard.ts";
import { openProxy } from "./exchange.ts";
import { Relay, type Setup } from "./relay.ts";
import { errorText, INVALID_REQUEST, respond } from "./reply.ts";
import type { McpHttpProxy, McpHttpProxyOptions } from "./types.ts";
import { invalidOption, Upstream } from "./upstream.ts";

const OPTIONS = [
  ...["upstream", "runtime", "serverId", "upstreamHeaders", "allowInsecureHttp", "fetch"],
  ...["forwardAuthorization", "maxBodyBytes", "inventory", "outputGuard", "contextResolver"],
  ...["trustIdentityHeaders", "allowedOrigins"],
];
const VERBS = ["GET", "POST", "DELETE"];
const DEFAULT_MAX_BODY_BYTES = 1024 * 1024;
const GRACE_MS = 5000;

function readSetup(options: McpHttpProxyOptions): Setup {
  checkKeys("The options of createMcpHttpProxy()", options, OPTIONS);
  checkFunctions(options, ["fetch", "contextResolver"]);
  const { inventory, outputGuard, trustIdentityHeaders, contextResolver } = options;
  const guard = internalsOf(options.runtime);
  const upstream = new Upstream(
    { ...options, endpoint: options.upstream, headers: options.upstreamHeaders },
    { endpoint: "upstream", headers: "upstreamHeaders" },
  );
  let hasWarned = false;
  return {
    guard,
    upstream,
    contextResolver,
    relays: new Map(),
    maxBodyBytes: positiveInteger("maxBodyBytes", options.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES),
    forwardAuthorization: options.forwardAuthorization === true,
    handle: openProxy(guard, {
      serverId: upstream.id,
      endpoint: upstream.endpoint,
      inventory,
      outputPolicy: outputGuard ? policyOf(outputGuard) : undefined,
      trustIdentityHeaders,
    }),
    onIgnoredHeaders() {
      if (hasWarned) return;
      hasWarned = true;
      process.emitWarning(
        "A client named its identity in x-dvar- headers, which the MCP proxy does not believe. Give it a contextResolver or, if clients cannot forge them, trustIdentityHeaders: true.",
        { code: "MANTLET_IDENTITY_HEADERS" },
      );
    },
  };
}

function readOrigins(given: string[] = []): string[] {
  if (
    Array.isArray(given) &&
    given.every((origin) => /^https?:/.test(origin) && URL.canParse(origin))
  ) {
    return given.map((origin) => new URL(origin).origin);
  }
  throw invalidOption("allowedOrigins must list URLs, such as https://app.example.");
}

/** Any web page can send a request to a local port, and the server no longer sees its Origin. */
function isWelcome(origin: string | undefined, allowed: string[]): boolean {
  if (origin === undefined || allowed.includes(origin)) return true;
  return URL.canParse(origin) && isLoopback(new URL(origin));
}

async function listen(server: Server, host: string, port: number) {
  await new Promise<void>((resolve, reject) => {
    server.once("error", reject).listen(port, host, () => {
      server.off("error", reject);
      resolve();
    });
  });
  const bound = (server.address() as AddressInfo).port;
  return { host, port: bound, url: `http://${host.includes(":") ? `[${host}]` : host}:${bound}/` };
}

async function close(server: Server, relays: Setup["relays"]): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  for (const relay of relays.keys()) {
    if (relay.isStanding) relay.stop();
  }
  let timer: NodeJS.Timeout | undefined;
  const grace = new Promise((resolve) => {
    timer = setTimeout(resolve, GRACE_MS);
  });
  await Promise.race([Promise.all(relays.values()), grace]);
  clearTimeout(timer);
  server.closeAllConnections();
  await closed;
}

/** An HTTP server that passes MCP's messages to one server, through the runtime's gate. */
export function createMcpHttpProxy(options: McpHttpProxyOptions): McpHttpProxy {
  const setup = readSetup(options);
  const origins = readOrigins(options.allowedOrigins);
  const { relays } = setup;

  const server = http().createServer((request, response) => {
    if (!isWelcome(request.headers.origin, origins)) {
      const message = "This Origin is not among the proxy's allowedOrigins.";
      return respond(response, 403, errorText(INVALID_REQUEST, message));
    }
    if (!VERBS.includes(request.method ?? "")) {
      const allow = VERBS.join(", ");
      response.setHeader("allow", allow);
      return respond(response, 405, errorText(INVALID_REQUEST, `Use ${allow}.`));
    }
    const relay = new Relay(setup, request, response);
    const sent = new Promise((resolve) => response.once("close", resolve));
    const handled = relay.run().catch(() => relay.stop());
    const forget = () => void relays.delete(relay);
    relays.set(relay, Promise.all([handled, sent]).then(forget));
  });

  return {
    server,
    listen: ({ host = "127.0.0.1", port = 0 } = {}) => listen(server, host, port),
    close: () => close(server, relays),
  };
}
