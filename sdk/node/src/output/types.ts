import type { OutputSummary } from "../guard/types.ts";

export type OutputContentType = OutputSummary["contentType"];

/** It needs a `field`, a `path` or a `pattern`. */
export interface OutputRedactRule {
  id: string;
  /** A key, at any depth. */
  field?: string;
  /** One place, such as `rows.0.email`. */
  path?: string;
  pattern?: string;
  /** Taken literally. Default: `[REDACTED]`. */
  replacement?: string;
}

export interface OutputDenyRule {
  id: string;
  pattern: string;
  message?: string;
  /** Default: false. */
  caseSensitive?: boolean;
}

export interface OutputPolicy {
  maxBytes?: number;
  /** Default: false. */
  allowBinary?: boolean;
  allowedContentTypes?: readonly OutputContentType[];
  /** Default: true. */
  redactBuiltInSecrets?: boolean;
  /** Only sets `untrusted` in the summary. */
  markUntrusted?: boolean;
  redact?: readonly OutputRedactRule[];
  deny?: readonly OutputDenyRule[];
}

export interface OutputGuardOptions {
  policy?: OutputPolicy;
}

export interface OutputToFilter {
  value: unknown;
  contentType?: OutputContentType;
  mediaType?: string;
}

export interface FilteredOutput {
  /** The same value if nothing changed, and undefined if it was denied. */
  value: unknown;
  summary: OutputSummary;
}

export interface OutputGuard {
  filter(output: OutputToFilter): FilteredOutput;
}
