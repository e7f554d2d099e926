// The first process: runs the program until it needs a person, and hands the rest to resume.ts.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import type { Guard } from "mantlet";
import { openRunner, source } from "./job.ts";
import { createShop, shopFunctions } from "./shop.ts";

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

async function showAuditTrail(guard: Guard): Promise<void> {
  console.log("\nThe audit trail:");
  for (const entry of await guard.audit.tail({ limit: 100 })) {
    const { type, serverId, toolName, ruleId, approverId, outputStatus } = entry;
    const detail = outputStatus === "redacted" ? "output redacted" : (approverId ?? ruleId ?? "");
    const tool = toolName === undefined ? "" : `${serverId}.${toolName}`;
    console.log(`  ${type.padEnd(26)}${tool.padEnd(18)}${detail}`.trimEnd());
  }
  const { ok, entries } = await guard.audit.verify();
  console.log(`Its chain of ${entries} entries ${ok ? "holds" : "is broken"}.`);
}

async function demonstrate(folder: string): Promise<void> {
  const database = createShop(join(folder, "shop.db"));
  const { guard, runner } = await openRunner(folder);
  console.log(`The program:\n\n${source.replace(/^(?=.)/gm, "    ")}\n`);

  console.log(`Process ${process.pid} runs it in the jail, under policy.yaml.`);
  const result = await runner.run({
    source,
    input: { customer: "c-42" },
    hostFunctions: shopFunctions(database),
    onConsole: ({ text }) => console.log(`  the program says: ${text}`),
  });
  if (result.status !== "interrupted") throw new Error("The program asked for no refund.");
  console.log("  stored until a person decides\n");

  for (const { id, message, tool, arguments: args } of (await guard.approvals.list()).items) {
    const isApproved = await ask(`${message} Allow ${tool}(${JSON.stringify(args)})?`);
    await guard.approvals[isApproved ? "approve" : "deny"](id, { approver: { id: "you" } });
  }
  const resume = [join(import.meta.dirname, "resume.ts"), folder, String(result.runId)];
  execFileSync(process.execPath, resume, { stdio: "inherit" });

  const refunds = database.prepare("SELECT invoiceId, cents FROM refunds").all();
  console.log(`\nRefunds in the database: ${refunds.length} ${JSON.stringify(refunds)}`);
  await showAuditTrail(guard);
}

const folder = mkdtempSync(join(tmpdir(), "mantlet-demo-"));
try {
  await demonstrate(folder);
} finally {
  rmSync(folder, { recursive: true });
}
