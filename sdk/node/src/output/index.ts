export { createOutputGuard } from "./guard.ts";
export type * from "./types.ts";
