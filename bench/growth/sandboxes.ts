import assert from "node:assert/strict";
import type { Operation } from "./operation.ts";
import { evaluate, newServer } from "./setup.ts";

const TERMS = { language: "javascript" } as const;
const ROUNDS = 10;

async function serverWith(count: number, state: string, resources: AsyncDisposableStack) {
  const server = await newServer(resources);
  for (let made = 0; made < count; made++) {
    const box = await server.client.Sandbox.create({ ...TERMS, name: `box-${made}` });
    await box.execute("1");
    if (state === "hibernated") await box.hibernate();
  }
  return server;
}

function livingBeside(state: string): Operation["prepare"] {
  return async (size, resources) => {
    const { client } = await serverWith(size, state, resources);
    return async () => {
      for (let round = 0; round < ROUNDS; round++) {
        await using box = await client.Sandbox.getOrCreate("one-more", TERMS);
        assert.equal(await evaluate(box, "1 + 1"), "2");
      }
    };
  };
}

export const operations: Operation[] = [
  {
    title: `Create, use and delete ${ROUNDS} sandboxes, beside n awake`,
    size: 10,
    isSameWork: true,
    prepare: livingBeside("running"),
  },
  {
    title: "The same, beside n hibernated",
    size: 100,
    isSameWork: true,
    prepare: livingBeside("hibernated"),
  },
  {
    title: "List n sandboxes, in pages of 20",
    size: 100,
    async prepare(size, resources) {
      const { http } = await serverWith(size, "hibernated", resources);
      return async () => assert.equal(await http.countItems("/v1/sandboxes?pageSize=20"), size);
    },
  },
];
