// What replicas share: PostgreSQL, near or far, an S3 server, and the tools.

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { startPostgres, startS3 } from "../../tests/cluster/services.mjs";
import { Server } from "../serving/server.ts";
import { Shop } from "../serving/shop.ts";
import { median } from "../statistics.ts";

export const DISTANCES = ["near", "far"] as const;
export type Distance = (typeof DISTANCES)[number];
export type Site = Awaited<ReturnType<typeof openSite>>;

export interface Cluster extends AsyncDisposable {
  site: Site;
  /** With no proxy. */
  databaseUrl: string;
  bucket: string;
  /** The connections of the nth have the `application_name` n. */
  replicas: [Server, ...Server[]];
}

/** All of it ends with `stack`. */
export async function openSite(stack: AsyncDisposableStack) {
  const settings = { shared_preload_libraries: "pg_stat_statements" };
  const [postgres, s3] = await Promise.all([startPostgres({ settings }), startS3()]);
  stack.defer(postgres.close);
  stack.defer(s3.close);
  const delay = new Worker(new URL("delay.ts", import.meta.url), { workerData: postgres.port });
  stack.defer(async () => void (await delay.terminate()));
  const [far] = await once(delay, "message");
  const ports: Record<Distance, number> = { near: postgres.port, far };
  return { postgres, s3, ports, shop: stack.use(await Shop.open()) };
}

function reaching(site: Site, url: string, distance: Distance): string {
  return Object.assign(new URL(url), { port: site.ports[distance] }).href;
}

export async function roundTripMs(site: Site, distance: Distance): Promise<number> {
  const questions = "SELECT extract(epoch FROM clock_timestamp()) * 1000;".repeat(200);
  const answers = await site.postgres.sql(reaching(site, site.postgres.url, distance), questions);
  const times = answers.split("\n").map(Number);
  return median(times.slice(1).map((time, before) => time - Number(times[before])));
}

/** On a new database and a new bucket. */
export async function startCluster(
  site: Site,
  count: number,
  distance: Distance = "near",
): Promise<Cluster> {
  const databaseUrl = await site.postgres.newDatabase();
  const bucket = await site.s3.newBucket();
  await site.postgres.sql(databaseUrl, "CREATE EXTENSION pg_stat_statements");

  const stack = new AsyncDisposableStack();
  async function start(index: number): Promise<Server> {
    const store = `${reaching(site, databaseUrl, distance)}?application_name=${index}`;
    const sandbox = { runtimes: { bare: { python: "python3", preload: [] } } };
    const setup = site.shop.setup({ store, snapshots: bucket, sandbox });
    return stack.use(await Server.start({ ...setup, env: site.s3.env }));
  }
  const replicas: Cluster["replicas"] = [await start(0)];
  while (replicas.length < count) replicas.push(await start(replicas.length));
  return { site, databaseUrl, bucket, replicas, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}
