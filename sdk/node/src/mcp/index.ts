export { createMcpHttpProxy } from "./proxy.ts";
export { scanMcpServer } from "./scan.ts";
export type * from "./types.ts";
