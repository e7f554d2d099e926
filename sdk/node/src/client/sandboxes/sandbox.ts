/// <reference lib="esnext.disposable" preserve="true" />

import { basename } from "node:path";
import type { Approval, Page } from "../../guard/records.ts";
import { approvalIdOf, type PersonInterruption } from "../approvals.ts";
import { defaultTransport } from "../default-server.ts";
import { hasCode } from "../errors.ts";
import { approvalsOf } from "../guard/records.ts";
import type { Call, Transport } from "../http/transport.ts";
import { execute, resume } from "./execution.ts";
import { bodyOf, Records, routeOf, signalOf, snapshotsOf, TERMS_KEYS } from "./records.ts";
import { RemoteFile, sourceAt, sourceOf } from "./transfers.ts";
import type {
  Abortable,
  CreateSandboxOptions,
  ExecuteOptions,
  Execution,
  ResumeOptions,
  SandboxFilter,
  SandboxInfo,
  SandboxLanguage,
  SandboxTerms,
  Snapshot,
  Snapshots,
  TransferOptions,
  UploadSource,
} from "./types.ts";

/** The sandboxes of one server. */
export interface Sandboxes {
  create(options?: CreateSandboxOptions): Promise<Sandbox>;
  /** It is not woken. */
  get(id: string, options?: Abortable): Promise<Sandbox>;
  /** The options apply only if it is new. Callers that race get the same one. */
  getOrCreate(name: string, options?: Omit<CreateSandboxOptions, "name">): Promise<Sandbox>;
  /** One page, newest first. */
  list(filter?: SandboxFilter): Promise<Page<Sandbox>>;
  /** Every page. */
  all(filter?: SandboxFilter): AsyncIterable<Sandbox>;
  readonly snapshots: Snapshots;
}

/** The bundler renames a class that names itself. */
function toSandbox(transport: Transport, info: SandboxInfo): Sandbox {
  return new Sandbox(transport, info);
}

/** @internal `transportOf` is asked at each call. */
export function sandboxesOf(transportOf: () => Transport): Sandboxes {
  async function opened(find: (records: Records) => Promise<SandboxInfo>): Promise<Sandbox> {
    const transport = transportOf();
    return toSandbox(transport, await find(new Records(transport)));
  }

  async function list(filter: SandboxFilter = {}): Promise<Page<Sandbox>> {
    const transport = transportOf();
    const page = await new Records(transport).list(filter);
    return { ...page, items: page.items.map((info) => toSandbox(transport, info)) };
  }

  return {
    create: (options = {}) => opened((records) => records.create(options)),
    get: (id, options = {}) => opened((records) => records.get(id, options)),
    getOrCreate: (name, options = {}) => opened((records) => records.getOrCreate(name, options)),
    list,
    async *all(filter = {}) {
      let { pageToken } = filter;
      do {
        const page = await list({ ...filter, pageToken });
        yield* page.items;
        pageToken = page.nextPageToken;
      } while (pageToken !== undefined);
    },
    snapshots: snapshotsOf(transportOf),
  };
}

const defaults = sandboxesOf(defaultTransport);

/**
 * An interpreter whose variables and files last between executions. It lives until its time ends or
 * it is deleted. The static members use MANTLET_URL's server, or else one that starts by itself.
 */
export class Sandbox implements AsyncDisposable {
  static readonly create: Sandboxes["create"] = defaults.create;
  static readonly get: Sandboxes["get"] = defaults.get;
  static readonly getOrCreate: Sandboxes["getOrCreate"] = defaults.getOrCreate;
  static readonly list: Sandboxes["list"] = defaults.list;
  static readonly all: Sandboxes["all"] = defaults.all;
  static readonly snapshots: Snapshots = defaults.snapshots;

  readonly id: string;
  readonly language: SandboxLanguage;
  readonly #transport: Transport;
  readonly #route: string;
  #info: SandboxInfo;

  /** @internal */
  constructor(transport: Transport, info: SandboxInfo) {
    if (info?.id === undefined) throw new TypeError("Make a sandbox with Sandbox.create().");
    this.id = info.id;
    this.language = info.language;
    this.#transport = transport;
    this.#route = routeOf(info.id);
    this.#info = info;
  }

  /** As the server last described it. An execution does not update it, and `refresh` does. */
  get info(): SandboxInfo {
    return this.#info;
  }

  get name(): string | undefined {
    return this.#info.name;
  }

  /** The code's own failure is a `status`, and no rejection. */
  execute(code: string, options: ExecuteOptions = {}): Promise<Execution> {
    return execute(this.#transport, this.id, code, options);
  }

  /** Waits for the decision on an interrupted execution, and follows it on. Any process can. */
  resume(execution: Execution | number, options: ResumeOptions = {}): Promise<Execution> {
    return resume(this.#transport, this.id, execution, options);
  }

  /** The token must be one that may approve. */
  async approve(interruption: PersonInterruption, reason?: string): Promise<Approval> {
    return await approvalsOf(this.#transport).approve(approvalIdOf(interruption), { reason });
  }

  async deny(interruption: PersonInterruption, reason?: string): Promise<Approval> {
    return await approvalsOf(this.#transport).deny(approvalIdOf(interruption), { reason });
  }

  /** Ends the execution in progress, which gives `cancelled` and its output so far. */
  async interrupt(options: Abortable = {}): Promise<void> {
    await this.#change("POST", "/interrupt", { signal: signalOf(options) });
  }

  /** Saves it and ends its processes. Its next use wakes it. */
  async hibernate(options: Abortable = {}): Promise<void> {
    await this.#change("POST", "/hibernate", { signal: signalOf(options) });
  }

  async refresh(options: Abortable = {}): Promise<SandboxInfo> {
    return await this.#change("GET", "", { signal: signalOf(options) });
  }

  async update(terms: SandboxTerms): Promise<SandboxInfo> {
    return await this.#change("PATCH", "", bodyOf("update()", terms, TERMS_KEYS));
  }

  /** A new sandbox, with the same variables and files. */
  async fork(terms: SandboxTerms = {}): Promise<Sandbox> {
    const call = bodyOf("fork()", terms, TERMS_KEYS);
    const info = await this.#transport.request<SandboxInfo>("POST", `${this.#route}/fork`, call);
    return toSandbox(this.#transport, info);
  }

  /** Keeps the variables and files as they are now, for `create({snapshot})`. */
  async snapshot(terms: SandboxTerms = {}): Promise<Snapshot> {
    const call = bodyOf("snapshot()", terms, TERMS_KEYS);
    return await this.#transport.request("POST", `${this.#route}/snapshots`, call);
  }

  /** Writes a file of the working folder. It appears only when it is whole. */
  async upload(path: string, contents: UploadSource, options: TransferOptions = {}): Promise<void> {
    await this.#file(path).write(sourceOf(contents), options);
  }

  /** By default it keeps its name. */
  async uploadFile(localPath: string, path?: string, options: TransferOptions = {}): Promise<void> {
    await this.#file(path ?? basename(localPath)).write(await sourceAt(localPath), options);
  }

  async download(path: string, options: TransferOptions = {}): Promise<Uint8Array> {
    return await this.#file(path).read(options);
  }

  /** The request is made when the first piece is asked for. */
  async *downloadStream(path: string, options: TransferOptions = {}): AsyncIterable<Uint8Array> {
    yield* this.#file(path).stream(options);
  }

  /** `localPath` is replaced only when all has arrived. */
  async downloadFile(
    path: string,
    localPath: string,
    options: TransferOptions = {},
  ): Promise<void> {
    await this.#file(path).save(localPath, options);
  }

  /** Removes a file or an empty folder. */
  async deleteFile(path: string, options: Abortable = {}): Promise<void> {
    await this.#file(path).remove(signalOf(options));
  }

  /** Erases its variables and files. Its snapshots and forks stay. It may be gone already. */
  async delete(options: Abortable = {}): Promise<void> {
    const call = { signal: signalOf(options), safety: "harmless" } as const;
    try {
      await this.#transport.request("DELETE", this.#route, call);
    } catch (error) {
      if (!hasCode(error, "sandbox.not_found")) throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.delete();
  }

  toJSON(): SandboxInfo {
    return this.#info;
  }

  #file(path: string): RemoteFile {
    return new RemoteFile(this.#transport, this.#route, path);
  }

  async #change(method: "GET" | "POST" | "PATCH", path: string, call: Call): Promise<SandboxInfo> {
    this.#info = await this.#transport.request(method, this.#route + path, call);
    return this.#info;
  }
}
