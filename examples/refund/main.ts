// The first process: runs the program until it needs a person, and hands the rest to resume.ts.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { run } from "mantlet";
import { job, source } from "./job.ts";
import { createShop } from "./shop.ts";

async function ask(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) {
    console.log(`${question} yes (assumed, since this is not a terminal)`);
    return true;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} [Y/n] `);
  terminal.close();
  return /^(y|$)/i.test(answer.trim());
}

async function demonstrate(databasePath: string): Promise<void> {
  const database = createShop(databasePath);
  console.log(`The program:\n\n${source.replace(/^(?=.)/gm, "    ")}\n`);

  console.log(`Process ${process.pid} runs it in the jail.`);
  const result = await run(job(database));
  if (result.status !== "interrupted") throw new Error("The program asked for no refund.");
  console.log(`  suspended into a sealed token of ${result.continuation.length} characters\n`);

  const resolutions = [];
  for (const { id, payload } of result.interruptions) {
    resolutions.push({ interruptionId: id, value: await ask(String(payload)) });
  }
  execFileSync(process.execPath, [join(import.meta.dirname, "resume.ts"), databasePath], {
    input: JSON.stringify({ continuation: result.continuation, resolutions }),
    stdio: ["pipe", "inherit", "inherit"],
  });

  const refunds = database.prepare("SELECT invoiceId, cents FROM refunds").all();
  console.log(`\nRefunds in the database: ${refunds.length} ${JSON.stringify(refunds)}`);
}

// Both processes need the same secret.
process.env.RUN_CONTINUATION_SECRET = randomBytes(32).toString("hex");
const folder = mkdtempSync(join(tmpdir(), "mantlet-demo-"));
try {
  await demonstrate(join(folder, "shop.db"));
} finally {
  rmSync(folder, { recursive: true });
}
