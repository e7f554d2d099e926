export { createSignedContinuationCodec } from "./codecs/signed.ts";
export { createStoredContinuationCodec } from "./codecs/stored.ts";
export type * from "./codecs/types.ts";
export { getHostFunctionContext } from "./context.ts";
export { setMaxWorkers } from "./driver.ts";
export * from "./errors.ts";
export { createRunner, isRunInterruptedResult, run } from "./runner.ts";
export type * from "./types.ts";
