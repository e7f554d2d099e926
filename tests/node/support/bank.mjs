// Host functions whose effects are lines in a file, so that they outlive the process that had them.

import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createRunner, getHostFunctionContext } from "mantlet";
import { storeIn } from "../../support/stores.mjs";

export function ledgerOf(folder) {
  const path = join(folder, "ledger.jsonl");
  const lines = existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : [];
  return lines.map((line) => JSON.parse(line));
}

/** `after(what)` is called once an effect has been had, and before the program learns of it. */
export function openBank(folder, { after = () => {}, modules = false, ...options } = {}) {
  function record(what, key) {
    appendFileSync(join(folder, "ledger.jsonl"), `${JSON.stringify({ what, key })}\n`);
    return after(what);
  }
  function payAtOnce(payee) {
    record(payee, getHostFunctionContext().idempotencyKey);
    return `paid ${payee}`;
  }
  async function pay(payee) {
    await record(payee, getHostFunctionContext().idempotencyKey);
    return `paid ${payee}`;
  }
  function statement() {
    record("statement");
    return new Map([["at", new Date()]]);
  }
  function load(name) {
    record(name);
    return `export default ${JSON.stringify(name)};`;
  }

  const runner = createRunner({
    store: options.store ?? storeIn(folder, "runs.db"),
    syncHostFunctions: { till: { pay: payAtOnce } },
    ...(options.guard === undefined && { tools: { "bank.set": { idempotent: true } } }),
    ...options,
  });
  const callees = {
    hostFunctions: { bank: { pay, set: pay, statement } },
    ...(modules && { moduleLoader: { identity: "bank", load } }),
  };
  return { runner, callees };
}
