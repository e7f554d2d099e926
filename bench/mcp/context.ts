// The bytes that enter a model's context for one task, with and without code mode. No model takes
// part: the calls are scripted.

import assert from "node:assert/strict";
import { printCells, rounded } from "../table.ts";
import { type Caller, Scene, textOf } from "./scene.ts";
import { type Order, orders } from "./shop-catalogue.ts";

/** The task: which region had the most money in dispute in 2026, and how much? */
const PROGRAM = `
const totals = {};
for (const order of await shop.list_orders({ year: 2026 })) {
  if (order.status === "disputed") totals[order.region] = (totals[order.region] ?? 0) + order.cents;
}
return Object.entries(totals).sort((a, b) => b[1] - a[1])[0];`;

/** The tool declares no type for its result, so a model would look at a record first. */
const LOOK = "return (await shop.list_orders({ year: 2026 }))[0];";

function answerFrom(records: Order[]): [string, number] | undefined {
  const totals = new Map<string, number>();
  for (const { status, region, cents } of records) {
    if (status === "disputed") totals.set(region, (totals.get(region) ?? 0) + cents);
  }
  return [...totals].sort((a, b) => b[1] - a[1])[0];
}

/** Counts what a client would put before its model. */
class Conversation {
  readonly bytes = { definitions: 0, calls: 0, results: 0 };
  readonly #client: Caller;

  constructor(client: Caller) {
    this.#client = client;
  }

  /** Returns how many tools there are. */
  async listTools(): Promise<number> {
    const tools: object[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.#client.listTools({ cursor });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    const instructions = this.#client.getInstructions() ?? "";
    this.bytes.definitions += Buffer.byteLength(instructions + JSON.stringify(tools));
    return tools.length;
  }

  async call(name: string, args: Record<string, unknown>): Promise<string> {
    const call = { name, arguments: args };
    const text = textOf(await this.#client.callTool(call));
    this.bytes.calls += Buffer.byteLength(JSON.stringify(call));
    this.bytes.results += Buffer.byteLength(text);
    return text;
  }
}

async function withPlainTools(conversation: Conversation): Promise<void> {
  assert.equal(await conversation.listTools(), 200);
  assert.deepEqual(
    JSON.parse(await conversation.call("shop__list_orders", { year: 2026 })),
    orders,
  );
}

async function withCodeMode(conversation: Conversation): Promise<void> {
  await conversation.listTools();
  assert.match(await conversation.call("search_tools", { query: "list orders" }), /list_orders\(/);
  assert.deepEqual(JSON.parse(await conversation.call("run_program", { code: LOOK })), orders[0]);
  const answer = await conversation.call("run_program", { code: PROGRAM });
  assert.deepEqual(JSON.parse(answer), answerFrom(orders));
}

export async function printTable(): Promise<void> {
  await using scene = new Scene();
  const shop = await scene.server("shop-catalogue.ts", "modern", "stdio");
  scene.configure(
    { mcpServers: { shop }, output: { maxBytes: 2_000_000 } },
    { schemaVersion: "1", mode: "enforce", defaultEffect: "allow", rules: [] },
  );

  async function printWay(
    title: string,
    perform: (conversation: Conversation) => Promise<void>,
    ...flags: string[]
  ): Promise<number> {
    const client = await scene.connect(await scene.gateway("stdio", ...flags), "modern");
    const conversation = new Conversation(client);
    await perform(conversation);
    const parts = Object.values(conversation.bytes);
    const total = parts.reduce((sum, bytes) => sum + bytes);
    printCells(title, ...[...parts, total].map((bytes) => bytes.toLocaleString("en-US")));
    return total;
  }

  printCells("Bytes in the context", "Definitions", "The model's calls", "Results", "Total");
  printCells("---", "---:", "---:", "---:", "---:");
  const plain = await printWay("200 tools", withPlainTools);
  const coded = await printWay("Code mode", withCodeMode, "--code-mode");
  printCells("Ratio", "", "", "", `${rounded(plain / coded)}×`);
}
