// What a cluster uses while something happens, by PostgreSQL's statistics and by /proc.

import { setTimeout as sleep } from "node:timers/promises";
import { processCpuMs, threadCpuMs } from "../processes.ts";
import type { Cluster } from "./site.ts";

const COUNTERS = `
  SELECT json_build_object(
    'writes', coalesce(sum(calls) FILTER (WHERE query LIKE '%pg_advisory_xact_lock%'), 0),
    'statements', sum(calls) FILTER (WHERE query !~ '^(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE)'),
    'walBytes', pg_current_wal_insert_lsn() - '0/0',
    'storedBytes', pg_database_size(current_database()),
    'auditEntries', (SELECT count(*) FROM mantlet.audit),
    'auditBytes', (SELECT coalesce(sum(length(entry) + length(mac)), 0) FROM mantlet.audit),
    'backends', (SELECT json_agg(json_build_object('pid', pid, 'replica', application_name))
                 FROM pg_stat_activity WHERE datname = current_database() AND application_name ~ '^[0-9]+$'))
  FROM pg_stat_statements JOIN pg_database ON dbid = oid
  WHERE datname = current_database() AND query NOT LIKE '%pg_stat_statements%'`;

// PostgreSQL does not say for how long a lock is held, so this looks about every millisecond.
const WATCH_LOCK = `
  CREATE FUNCTION pg_temp.lock_ms() RETURNS float LANGUAGE plpgsql AS $$
  DECLARE
    held interval := '0';
    last_look timestamptz := clock_timestamp();
    this_look timestamptz;
  BEGIN
    WHILE NOT (SELECT is_called FROM end_of_watch) LOOP
      PERFORM pg_sleep(0.001);
      this_look := clock_timestamp();
      IF EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted) THEN
        held := held + (this_look - last_look);
      END IF;
      last_look := this_look;
    END LOOP;
    RETURN extract(epoch FROM held) * 1000;
  END $$;
  SELECT pg_temp.lock_ms();
  DROP SEQUENCE end_of_watch;`;
const WATCH_START_MS = 100;

export interface Usage {
  writes: number;
  statements: number;
  walBytes: number;
  storedBytes: number;
  auditEntries: number;
  auditBytes: number;
  databaseCpuMs: number;
  serverCpuMs: number;
  lockMs: number;
}

export interface Metered {
  usage: Usage;
  /** Of the work alone. */
  seconds: number;
  /** For which an idle replica's work is in the usage. */
  meteredSeconds: number;
  /** Of the replica that has most, at the end. */
  connections: number;
}

export function mapUsage(usage: Usage, map: (amount: number, key: keyof Usage) => number): Usage {
  const mapped = { ...usage };
  for (const key of Object.keys(usage) as (keyof Usage)[]) mapped[key] = map(usage[key], key);
  return mapped;
}

async function takeReading({ site, databaseUrl, replicas }: Cluster, index: number) {
  const { backends, ...counters } = JSON.parse(await site.postgres.sql(databaseUrl, COUNTERS));
  const pidsOf = (replica: number) =>
    (backends as { pid: number; replica: string }[])
      .filter((backend) => Number(backend.replica) === replica)
      .map(({ pid }) => pid);
  const usage: Usage = {
    ...counters,
    databaseCpuMs: pidsOf(index).reduce((sum, pid) => sum + threadCpuMs(pid), 0),
    serverCpuMs: processCpuMs(Number(replicas[index]?.pid)),
    lockMs: 0,
  };
  const connections = Math.max(...replicas.map((_, replica) => pidsOf(replica).length));
  return { usage, connections, time: performance.now() };
}

/** The CPU times are those of one replica, by its `index`, and of its connections' backends. */
export async function meter(
  cluster: Cluster,
  work: () => Promise<unknown>,
  index = 0,
): Promise<Metered> {
  const { sql, url } = cluster.site.postgres;
  await sql(url, "CREATE SEQUENCE end_of_watch");
  const watch = sql(url, WATCH_LOCK);
  await sleep(WATCH_START_MS);

  const before = await takeReading(cluster, index);
  await work();
  const seconds = (performance.now() - before.time) / 1000;
  const after = await takeReading(cluster, index);

  await sql(url, "SELECT nextval('end_of_watch')");
  const usage = mapUsage(after.usage, (amount, key) => amount - before.usage[key]);
  return {
    usage: { ...usage, lockMs: Number(await watch) },
    seconds,
    meteredSeconds: (after.time - before.time) / 1000,
    connections: after.connections,
  };
}
