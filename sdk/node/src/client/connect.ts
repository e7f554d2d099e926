import type { Approvals, StoredRuns } from "../guard/records.ts";
import { checkKeys, isObject } from "../options.ts";
import { defaultTransport, localServer } from "./default-server.ts";
import { createServerGuard } from "./guard/guard.ts";
import { approvalsOf, runsOf } from "./guard/records.ts";
import type { ServerGuard, ServerGuardOptions } from "./guard/types.ts";
import { toAddress } from "./http/address.ts";
import { Transport } from "./http/transport.ts";
import { createServerRunner } from "./runs/runner.ts";
import type { ServerRunner, ServerRunnerOptions } from "./runs/types.ts";
import { type Sandboxes, sandboxesOf } from "./sandboxes/sandbox.ts";

/** The package's main exports, from one server. It holds nothing that needs closing. */
export interface Connection {
  readonly run: ServerRunner["run"];
  createRunner(options?: ServerRunnerOptions): ServerRunner;
  createGuard(options?: ServerGuardOptions): Promise<ServerGuard>;
  readonly Sandbox: Sandboxes;
  readonly approvals: Approvals;
  readonly runs: StoredRuns;
}

export interface ConnectOptions {
  /** The certificates to trust, as PEM, in place of the usual ones. */
  ca?: string | undefined;
}

/** As `--config` and `--state-dir` on the command line. */
export interface LocalServerOptions {
  configPath?: string | undefined;
  stateDir?: string | undefined;
}

function localTransport(options: LocalServerOptions): Transport {
  checkKeys("The options of connect()", options, ["configPath", "stateDir"]);
  const flags = { "--config": options.configPath, "--state-dir": options.stateDir };
  const words = Object.entries(flags).flatMap(([flag, path]) => {
    if (path === undefined) return [];
    if (typeof path === "string" && path !== "") return [`${flag}=${path}`];
    throw new TypeError("configPath and stateDir must be paths.");
  });
  return new Transport(localServer(words));
}

function transportFor(given: unknown[]): Transport {
  // By their number, so that a URL that is undefined by mistake never means another server.
  if (given.length === 0) return defaultTransport();
  const [url, token, options = {}] = given;
  if (given.length === 1 && isObject(url) && !(url instanceof URL)) return localTransport(url);
  checkKeys("The options of connect()", options, ["ca"]);
  const text = url instanceof URL ? url.href : url;
  const address = toAddress({ url: text, token, ...(options as ConnectOptions) });
  return new Transport(() => address);
}

/** `url` is `http://…`, `https://…` or `unix:PATH`. Nothing is sent until the first request. */
export function connect(url: string | URL, token: string, options?: ConnectOptions): Connection;
/** With options, this machine's own server for them. With none, the one that `Sandbox` uses. */
export function connect(options?: LocalServerOptions): Connection;
export function connect(...given: unknown[]): Connection {
  const transport = transportFor(given);
  return {
    run: createServerRunner(transport, {}).run,
    createRunner: (options = {}) => createServerRunner(transport, options),
    createGuard: async (options = {}) => createServerGuard(transport, options),
    Sandbox: sandboxesOf(() => transport),
    approvals: approvalsOf(transport),
    runs: runsOf(transport),
  };
}
