export { evaluateStdioPolicy, inspectExecutable } from "./checks.ts";
export { createSupervisor, createSupervisor as createStdioSupervisor } from "./supervisor.ts";
export type * from "./types.ts";
