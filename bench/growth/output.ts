import assert from "node:assert/strict";
import { createOutputGuard, run } from "mantlet";
import type { Operation } from "./operation.ts";
import { newServer } from "./setup.ts";

const SECRET = `AKIA${"FAKE2".repeat(3)}F`;
const ROOM = 100_000_000;

function redacting(makeValue: (size: number) => unknown): Operation["prepare"] {
  return async (size) => {
    const filter = createOutputGuard({ policy: { maxBytes: ROOM } });
    const value = makeValue(size);
    return async () => assert.equal(filter.filter({ value }).summary.status, "redacted");
  };
}

const lineOf = (at: number) => `Line ${at} of a report, in which ${SECRET} should not be.\n`;
const linesOf = (count: number) => Array.from({ length: count }, (_, at) => lineOf(at));

export const operations: Operation[] = [
  {
    title: "Filter a text of n lines, each with a secret",
    size: 10_000,
    prepare: redacting((size) => linesOf(size).join("")),
  },
  {
    title: "Filter n records, each with a secret",
    size: 10_000,
    prepare: redacting((size) => linesOf(size).map((note, id) => ({ id, note }))),
  },
  {
    title: "Filter an object of n keys",
    size: 10_000,
    prepare: redacting((size) => Object.fromEntries(linesOf(size).map((v, k) => [`key${k}`, v]))),
  },
  {
    title: "A run that returns n records",
    size: 10_000,
    async prepare(size) {
      const source = `return Array.from({ length: ${size} }, (_, id) => ({ id, name: "n" + id }));`;
      return async () => {
        const result = await run({ source, limits: { maxResultBytes: ROOM } });
        assert(result.status === "completed" && Array.isArray(result.value));
        assert.equal(result.value.length, size);
      };
    },
  },
  {
    title: "A run that logs n lines",
    size: 2000,
    async prepare(size) {
      const source = `for (let n = 0; n < ${size}; n++) console.log("line", n);`;
      return async () => {
        let lines = 0;
        await run({ source, limits: { maxConsoleOutputBytes: ROOM }, onConsole: () => lines++ });
        assert.equal(lines, size);
      };
    },
  },
  {
    title: "A cell that prints n lines",
    size: 10_000,
    async prepare(size, resources) {
      const box = await (await newServer(resources)).client.Sandbox.create();
      return async () => {
        const { stdout } = await box.execute(`for n in range(${size}): print(n)`);
        assert(stdout.endsWith(`\n${size - 1}\n`));
      };
    },
  },
];
