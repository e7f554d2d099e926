export * from "./approvals/index.ts";
export type {
  ApprovalInterruption,
  ApprovalOptions,
  SignInInterruption,
  UnknownOutcomeInterruption,
} from "./client/approvals.ts";
export {
  type Connection,
  type ConnectOptions,
  connect,
  type LocalServerOptions,
} from "./client/connect.ts";
export { ConnectionError, ServerError } from "./client/errors.ts";
export type * from "./client/guard/types.ts";
export type * from "./client/runs/types.ts";
export { Sandbox, type Sandboxes } from "./client/sandboxes/sandbox.ts";
export type * from "./client/sandboxes/types.ts";
export { createSignedContinuationCodec } from "./codecs/signed.ts";
export { createStoredContinuationCodec } from "./codecs/stored.ts";
export type * from "./codecs/types.ts";
export { getHostFunctionContext } from "./context.ts";
export { setMaxWorkers } from "./driver.ts";
export * from "./errors.ts";
export * from "./guard/errors.ts";
export { createGuard } from "./guard/guard.ts";
export type * from "./guard/interface.ts";
export type * from "./guard/records.ts";
export type * from "./guard/types.ts";
export * from "./lockfile/index.ts";
export * from "./output/index.ts";
export * from "./policy/index.ts";
export { createRunner, isRunInterruptedResult, run } from "./runner.ts";
export * from "./supervisor/index.ts";
export type * from "./types.ts";
