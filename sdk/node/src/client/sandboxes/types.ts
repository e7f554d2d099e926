import type { Page } from "../../guard/records.ts";
import type { ActionContext } from "../../guard/types.ts";
import type { HostFunctions } from "../../types.ts";
import type { ApprovalOptions, PersonInterruption } from "../approvals.ts";

export type SandboxLanguage = "python" | "javascript";
export type SandboxState = "running" | "hibernated";

export interface SandboxLimits {
  memoryBytes: number;
  cpus: number;
  diskBytes: number;
  processes: number;
}

export interface Snapshot {
  id: string;
  name?: string;
  language: SandboxLanguage;
  runtime: string;
  /** The id of the sandbox or snapshot that it was made from. */
  source?: string;
  /** How many there have been. */
  executions: number;
  ttlSeconds: number;
  createdAt: string;
  expiresAt: string;
  limits: SandboxLimits;
  metadata: Record<string, unknown>;
}

export interface SandboxInfo extends Snapshot {
  state: SandboxState;
}

export interface Abortable {
  /** Once it fires, the call rejects with its reason. */
  signal?: AbortSignal | undefined;
}

export interface SandboxTerms extends Abortable {
  /** Unique within the tenant. */
  name?: string | undefined;
  /** It restarts at each execution. By default 14 days. */
  ttlSeconds?: number | undefined;
  metadata?: Record<string, unknown> | undefined;
}

export interface CreateSandboxOptions extends SandboxTerms {
  /** Default `python`. */
  language?: SandboxLanguage | undefined;
  /** One of the configuration's `sandbox.runtimes`. */
  runtime?: string | undefined;
  limits?: Partial<SandboxLimits> | undefined;
  /** Who calls its tools, as far as the token lets a request say. */
  context?: ActionContext | undefined;
  /** What it starts from, or the id of that. */
  snapshot?: Snapshot | string | undefined;
}

export interface SnapshotFilter extends Abortable {
  name?: string | undefined;
  /** From 1 to 1,000. Default 100. */
  pageSize?: number | undefined;
  pageToken?: string | undefined;
}

export interface SandboxFilter extends SnapshotFilter {
  state?: SandboxState | undefined;
  language?: SandboxLanguage | undefined;
}

export interface Snapshots {
  list(filter?: SnapshotFilter): Promise<Page<Snapshot>>;
  get(id: string, options?: Abortable): Promise<Snapshot>;
  delete(id: string, options?: Abortable): Promise<void>;
}

/** Text is written as UTF-8. */
export type FileContents = string | Uint8Array | ArrayBuffer;

/** Contents by path, or a list such as an earlier execution's `files`. */
export type InputFiles =
  | Record<string, FileContents>
  | readonly ({ path: string; bytes: FileContents } | { path: string; base64: string })[];

export interface OutputFile {
  readonly path: string;
  readonly bytes: Uint8Array;
  readonly base64: string;
  text(): string;
}

/** Content by MIME type, as in Jupyter. */
export interface Display {
  "text/plain"?: string;
  "text/html"?: string;
  /** Base64. */
  "image/png"?: string;
  [mimeType: string]: unknown;
}

export interface ResumeOptions extends Abortable, ApprovalOptions {
  /** The code calls `{crm: {find}}` as `crm.find(…)`. Arguments and results are JSON. */
  hostFunctions?: HostFunctions | undefined;
  /** These hear output as it comes, and are awaited. */
  onStdout?: ((text: string) => unknown) | undefined;
  onStderr?: ((text: string) => unknown) | undefined;
}

export interface ExecuteOptions extends ResumeOptions {
  files?: InputFiles | undefined;
  stdin?: string | undefined;
  /** It pauses during tool calls. */
  timeoutMs?: number | undefined;
}

export interface Notice {
  code: "output_truncated" | "files_omitted" | "rolled_back" | "variables_lost";
  message: string;
}

export interface Execution {
  /** From 1. */
  number: number;
  status: "completed" | "interrupted" | "failed" | "timeout" | "cancelled";
  stdout: string;
  stderr: string;
  /** The last expression. */
  result?: Display;
  displays: Display[];
  /** Those of the working folder that the code made or wrote to. */
  files: OutputFile[];
  /** If the code did not catch a tool's error, `code` is its code, and `cause` what was thrown. */
  error?: { name: string; message: string; traceback: string; code?: string; cause?: unknown };
  interruptions?: PersonInterruption[];
  notices: Notice[];
}

export interface Progress {
  bytes: number;
  /** Unknown while a stream is uploaded. */
  totalBytes: number | undefined;
}

export interface TransferOptions extends Abortable {
  /** Without it, a large transfer shows its progress on stderr, if that is a terminal. */
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** Node's streams and the web's are both async iterables. */
export type UploadSource = FileContents | Blob | AsyncIterable<Uint8Array | string>;
