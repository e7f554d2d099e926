// The guard under Dvar's names.

export * from "./adapters/index.ts";
export * from "./approvals/index.ts";
export * from "./guard/errors.ts";
export { createDvar } from "./guard/guard.ts";
export type * from "./guard/interface.ts";
export type * from "./guard/records.ts";
export type * from "./guard/types.ts";
export * from "./lockfile/index.ts";
export * from "./mcp/index.ts";
export * from "./output/index.ts";
export * from "./policy/index.ts";
export * from "./supervisor/index.ts";
