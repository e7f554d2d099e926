import assert from "node:assert/strict";
import { createOutputGuard } from "mantlet";
import type { GateRow, Side } from "./row.ts";

const SIZE = 1_000_000;
const SECRET = `AKIA${"FAKE2".repeat(3)}F`;

/** Dvar's three shapes, as its documentation describes them. */
const SHAPES = [
  /\b(?:api[_-]?key|token|secret|password)\b\s*[:=]\s*["']?[\w.~+/=-]{12,}["']?/gi,
  /\bBearer\s+[\w.~+/=-]{16,}\b/g,
  /\bAKIA[A-Z0-9]{16}\b/g,
];

const SENTENCES = [
  "The order was packed on Tuesday and left the warehouse before noon.",
  "Customers who ask for a refund should hear from us within two working days.",
  "Please keep the receipt, because the carrier may want to see it.",
  "Our second shipment took longer than expected, so we passed the saving on.",
  "Read https://shop.example/help/returns for the full terms.",
  "Nothing in this report changes the plan for the next quarter.",
  "A key finding is that most visitors arrive from a search engine.\n",
];

function sentence(index: number): string {
  // The square keeps the order from repeating soon, which would flatter branch prediction.
  return `${SENTENCES[((index * index) % 10_007) % SENTENCES.length]} `;
}

function logLine(index: number): string {
  const time = new Date(index * 977).toISOString();
  const id = (Math.imul(index, 0x9e3779b1) >>> 0).toString(16);
  return `${time} INFO request=${id} GET /api/orders/${index} status=200 took ${index % 97} ms\n`;
}

/** It goes through bytes, so that it is a flat string as one read from a file or a socket is. */
function textOf(part: (index: number) => string): string {
  let text = "";
  for (let index = 0; text.length < SIZE; index++) text += part(index);
  return Buffer.from(text).toString();
}

function records(): unknown {
  const orders = [];
  for (let id = 0, size = 0; size < SIZE; id++) {
    const customer = { name: `Customer ${id % 500}`, email: `c${id % 500}@mail.example` };
    const order = {
      id,
      customer,
      cents: (id * 7919) % 10_000,
      paid: id % 3 > 0,
      note: sentence(id),
    };
    size += JSON.stringify(order).length + 1;
    orders.push(order);
  }
  return { orders };
}

function filtering(makeValue: () => unknown, status: string): Side {
  return {
    name: "createOutputGuard",
    async prepare() {
      const guard = createOutputGuard();
      const value = makeValue();
      assert.equal(guard.filter({ value }).summary.status, status);
      return () => guard.filter({ value });
    },
  };
}

function textRow(title: string, makeText: () => string, status = "allowed"): GateRow {
  return {
    title: `Filtering 1 MB of ${title}, all built-ins on`,
    subject: filtering(makeText, status),
    peer: {
      name: "three regex passes",
      async prepare() {
        const text = makeText();
        const passes = () =>
          SHAPES.reduce((rest, shape) => rest.replace(shape, "[REDACTED]"), text);
        assert.equal(passes() === text, status === "allowed");
        return passes;
      },
    },
    target: 1 / 4,
  };
}

export const rows: GateRow[] = [
  textRow("prose", () => textOf(sentence)),
  textRow("log lines", () => textOf(logLine)),
  textRow(
    "prose with ten secrets",
    () => textOf((index) => (index % 1500 === 750 ? `${SECRET} ` : sentence(index))),
    "redacted",
  ),
  {
    title: "Filtering 1 MB of JSON",
    subject: filtering(records, "allowed"),
    peer: {
      name: "JSON.parse(JSON.stringify())",
      async prepare() {
        const value = records();
        return () => JSON.parse(JSON.stringify(value));
      },
    },
    target: 2,
  },
];
