// Replicas of the real server, on a database and a bucket of their own.

import { after } from "node:test";
import { startServer } from "../server/support.mjs";
import { dyingWithUs } from "./services/daemon.mjs";
import { startPostgres, startS3 } from "./services.mjs";

export const secretKey = "a-secret-key-that-every-replica-of-the-tests-shares";

const started = new Map();
after(() => Promise.all([...started.values()].map(async (service) => (await service).close())));

function shared(start) {
  if (!started.has(start)) started.set(start, start());
  return started.get(start);
}

// These tests cut no power, and with syncs a new database takes most of a second.
const startWithoutSyncs = () => startPostgres({ settings: { fsync: "off" } });

/** The services of this test file. They start at first use, and end with the file. */
export const sharedPostgres = () => shared(startWithoutSyncs);
export const sharedS3 = () => shared(startS3);

/** `url`, by way of a proxy. */
export function through(proxy, url) {
  return Object.assign(new URL(url), { port: proxy.port }).href;
}

/**
 * Starts `count` replicas at once, each in a folder of its own. Takes what `startServer` does, and
 * `snapshots: true` for a bucket, and a `postgres` in place of the shared one. `add(changes)` starts
 * one more, and merges the `config` and `env` of its changes into the others'.
 */
export async function startReplicas(count, { snapshots = false, postgres: own, ...options } = {}) {
  const [postgres, s3] = await Promise.all([
    own ?? sharedPostgres(),
    snapshots ? sharedS3() : undefined,
  ]);
  const databaseUrl = await postgres.newDatabase();
  const snapshotsUrl = await s3?.newBucket();

  const start = (changes = {}) =>
    startServer({
      launcher: dyingWithUs("KILL"),
      ...options,
      ...changes,
      config: { store: databaseUrl, snapshots: snapshotsUrl, ...options.config, ...changes.config },
      env: { MANTLET_SECRET_KEY: secretKey, ...s3?.env, ...options.env, ...changes.env },
    });
  const replicas = await Promise.all(Array.from({ length: count }, () => start()));

  async function add(changes) {
    const replica = await start(changes);
    replicas.push(replica);
    return replica;
  }
  return { replicas, postgres, s3, databaseUrl, snapshotsUrl, add };
}
