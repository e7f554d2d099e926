// The real PostgreSQL and S3 server on loopback, and a proxy that breaks the way to either.
// Nothing here imports node:test, so scripts and benchmarks can use it.

export { startPostgres } from "./services/postgres.mjs";
export { startProxy } from "./services/proxy.mjs";
export { startS3 } from "./services/s3.mjs";
