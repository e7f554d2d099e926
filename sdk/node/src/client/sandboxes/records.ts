// Makes and finds the server's records of sandboxes and snapshots.

import type { Page } from "../../guard/records.ts";
import { checkKeys, checkSignal } from "../../options.ts";
import { hasCode, ServerError } from "../errors.ts";
import { type Query, segment } from "../http/address.ts";
import type { Call, Transport } from "../http/transport.ts";
import { asJson } from "../json.ts";
import type {
  Abortable,
  CreateSandboxOptions,
  SandboxFilter,
  SandboxInfo,
  Snapshots,
} from "./types.ts";

export const TERMS_KEYS = ["name", "ttlSeconds", "metadata"];
const CREATE_KEYS = [...TERMS_KEYS, "language", "runtime", "limits", "context", "snapshot"];
const SNAPSHOT_FILTER_KEYS = ["name", "pageSize", "pageToken"];
const FILTER_KEYS = [...SNAPSHOT_FILTER_KEYS, "state", "language"];

/** Each further try needs somebody to delete the sandbox between two of our requests. */
const MAX_NAME_RACES = 3;

export function routeOf(id: string): string {
  return `/v1/sandboxes/${segment("A sandbox's id", id)}`;
}

/** Parts a method's options into its signal and the rest, which is for the server. */
export function bodyOf(method: string, options: Abortable, keys: string[]): Call {
  const subject = `The options of ${method}`;
  checkKeys(subject, options, [...keys, "signal"]);
  const { signal, ...rest } = options;
  checkSignal("signal", signal);
  return { json: asJson(subject, rest), signal };
}

export function signalOf(options: Abortable): AbortSignal | undefined {
  return bodyOf("this method", options, []).signal;
}

function queryOf(filter: Abortable, keys: string[]): Call {
  const { json, signal } = bodyOf("list()", filter, keys);
  return { query: json as Query, signal };
}

function checkFits(found: SandboxInfo, options: CreateSandboxOptions): void {
  for (const key of ["language", "runtime"] as const) {
    if ((options[key] ?? found[key]) === found[key]) continue;
    const message = `The sandbox "${found.name}" exists, and its ${key} is ${found[key]}.`;
    throw new ServerError(message, "sandbox.conflict", 409);
  }
}

export class Records {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  create(options: CreateSandboxOptions): Promise<SandboxInfo> {
    const { json, signal } = bodyOf("create()", options, CREATE_KEYS);
    const snapshot = typeof options.snapshot === "object" ? options.snapshot?.id : options.snapshot;
    const call = { json: { ...(json as object), snapshot }, signal };
    return this.#transport.request("POST", "/v1/sandboxes", call);
  }

  get(id: string, options: Abortable): Promise<SandboxInfo> {
    return this.#transport.request("GET", routeOf(id), { signal: signalOf(options) });
  }

  list(filter: SandboxFilter): Promise<Page<SandboxInfo>> {
    return this.#transport.request("GET", "/v1/sandboxes", queryOf(filter, FILTER_KEYS));
  }

  /** It creates first: an admin's list has every tenant's, and only a conflict proves one ours. */
  async getOrCreate(name: string, options: CreateSandboxOptions): Promise<SandboxInfo> {
    if (typeof name !== "string" || name === "") throw new TypeError("Give the sandbox a name.");
    const otherKeys = CREATE_KEYS.filter((key) => key !== "name");
    const { signal } = bodyOf("getOrCreate()", options, otherKeys);
    for (let tries = 1; ; tries++) {
      try {
        return await this.create({ ...options, name });
      } catch (error) {
        if (!hasCode(error, "sandbox.conflict") || tries === MAX_NAME_RACES) throw error;
      }
      const [found, another] = (await this.list({ name, signal })).items;
      if (another !== undefined) {
        const message = `Several tenants have a sandbox "${name}". Use the token of one of them.`;
        throw new ServerError(message, "sandbox.conflict", 409);
      }
      if (found === undefined) continue;
      checkFits(found, options);
      return found;
    }
  }
}

export function snapshotsOf(transportOf: () => Transport): Snapshots {
  const route = (id: string) => `/v1/snapshots/${segment("A snapshot's id", id)}`;
  return {
    list: async (filter = {}) =>
      await transportOf().request("GET", "/v1/snapshots", queryOf(filter, SNAPSHOT_FILTER_KEYS)),
    get: async (id, options = {}) =>
      await transportOf().request("GET", route(id), { signal: signalOf(options) }),
    delete: async (id, options = {}) =>
      await transportOf().request("DELETE", route(id), { signal: signalOf(options) }),
  };
}
