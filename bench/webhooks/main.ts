// What a delivery costs the server, by the size of the backlog that it starts with.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { program } from "../../tests/support/places.mjs";
import { processCpuMs } from "../processes.ts";
import { printCells, rounded } from "../table.ts";

async function serve(folder: string) {
  const words = ["serve", "--state-dir=.", "--listen=127.0.0.1:0"];
  const env = { ...process.env, MANTLET_TOKEN: randomBytes(24).toString("hex") };
  const child = spawn(program, words, { cwd: folder, env, stdio: ["ignore", "pipe", "inherit"] });
  await once(child.stdout, "data");
  return {
    cpuMicroseconds: () => 1000 * processCpuMs(Number(child.pid)),
    async stop(): Promise<void> {
      child.kill();
      await once(child, "exit");
    },
  };
}

/** Entries as runs leave them while no server is up. Their seals are made up: none is checked. */
function addFinishedRuns(folder: string, count: number): void {
  using database = new DatabaseSync(join(folder, "mantlet.db"));
  const insert = database.prepare("INSERT INTO audit (mac, entry) VALUES (?, ?)");
  const timestamp = new Date().toISOString();
  database.exec("BEGIN");
  for (let made = 0; made < count; made++) {
    const runId = randomBytes(16).toString("hex");
    insert.run(runId, JSON.stringify({ type: "run.finished", timestamp, runId, status: "failed" }));
  }
  database.exec("COMMIT");
}

async function measure(backlog: number): Promise<void> {
  const ids = new Set<unknown>();
  await using receiver = createServer((request, response) => {
    response.writeHead(204).end();
    if (ids.add(request.headers["webhook-id"]).size === backlog) receiver.emit("complete");
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const webhooks = [{ url, secret: `whsec_${randomBytes(32).toString("base64")}` }];
  const folder = mkdtempSync(join(tmpdir(), "mantlet-bench-"));
  writeFileSync(join(folder, "mantlet.yaml"), JSON.stringify({ webhooks }));
  await (await serve(folder)).stop();
  addFinishedRuns(folder, backlog);

  const began = performance.now();
  const [server] = await Promise.all([serve(folder), once(receiver, "complete")]);
  const perSecond = (1000 * backlog) / (performance.now() - began);
  printCells(rounded(backlog), rounded(server.cpuMicroseconds() / backlog), rounded(perSecond));
  await server.stop();
  rmSync(folder, { recursive: true });
}

printCells("Backlog", "The server's CPU for each, in µs", "Deliveries a second");
printCells("---", "---", "---");
for (const backlog of [1000, 10_000, 100_000]) await measure(backlog);
