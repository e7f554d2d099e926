// Multiplies the waiting runs of a store in SQL. A copy has the rows of a real run, of its approval
// and of its steps, under new ids. It keeps the time, so the real runs lie all through the lists.

import { DatabaseSync } from "node:sqlite";

interface Dialect {
  prefix: string;
  /** 32 hexadecimal digits, in the type of the tables' text. */
  randomId: string;
  replace(text: string, from: string, to: string): string;
}

const SQLITE: Dialect = {
  prefix: "",
  randomId: "lower(hex(randomblob(16)))",
  replace: (text, from, to) => `replace(${text}, ${from}, ${to})`,
};

const POSTGRESQL: Dialect = {
  prefix: "mantlet.",
  randomId: "md5(random()::text)::bytea",
  replace(...parts) {
    const texts = parts.map((bytes) => `convert_from(${bytes}, 'UTF8')`);
    return `convert_to(replace(${texts.join(", ")}), 'UTF8')`;
  },
};

function script({ prefix, randomId, replace }: Dialect, copies: number): string {
  const renamed = (text: string) =>
    replace(replace(text, "old_run", "new_run"), "old_approval", "new_approval");
  return `
    BEGIN;
    CREATE TEMPORARY TABLE copies AS
      WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${copies})
      SELECT run_id AS old_run, id AS old_approval, ${randomId} AS new_run, ${randomId} AS new_approval
      FROM ${prefix}approvals, counter WHERE status = 'pending';

    INSERT INTO ${prefix}runs (id, status, attempt, created_at, expires_at, tenant, body, state)
      SELECT new_run, status, attempt, created_at, expires_at, tenant, ${renamed("body")}, ${renamed("state")}
      FROM copies JOIN ${prefix}runs ON id = old_run;

    INSERT INTO ${prefix}approvals (id, call_key, scope_key, run_id, status, created_at, expires_at, tenant, body)
      SELECT new_approval, ${randomId}, scope_key, new_run, status, created_at, expires_at, tenant, ${renamed("body")}
      FROM copies JOIN ${prefix}approvals ON id = old_approval;

    INSERT INTO ${prefix}steps (run_id, body)
      SELECT new_run, ${renamed("body")}
      FROM copies JOIN ${prefix}steps ON run_id = old_run ORDER BY position;
    COMMIT;`;
}

// Each ends with the upkeep that would otherwise go on behind the measurements.

export function multiplyInSqlite(path: string, copies: number): void {
  using database = new DatabaseSync(path, { timeout: 10_000 });
  database.exec(`PRAGMA cache_size = -500000; ${script(SQLITE, copies)}`);
  database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
}

export function multiplyingInPostgresql(copies: number): string {
  return `${script(POSTGRESQL, copies)} VACUUM ANALYZE; CHECKPOINT;`;
}
