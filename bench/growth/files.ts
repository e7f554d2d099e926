import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import type { Operation } from "./operation.ts";
import { evaluate, newServer } from "./setup.ts";

const COUNT_FILES = "len(os.listdir())";

async function sandboxWithFiles(count: number, resources: AsyncDisposableStack) {
  const { http, client } = await newServer(resources);
  const box = await client.Sandbox.create();
  await box.execute(`import os\nfor n in range(${count}): open(f"{n}.txt", "w").write(str(n))`);
  const check = async () => assert.equal(await evaluate(box, COUNT_FILES), String(count));
  return { http, box, check };
}

export const operations: Operation[] = [
  {
    title: "A cell that counts its n files",
    size: 1000,
    prepare: async (size, resources) => (await sandboxWithFiles(size, resources)).check,
  },
  {
    title: "Hibernate and wake with n files",
    size: 1000,
    async prepare(size, resources) {
      const { box, check } = await sandboxWithFiles(size, resources);
      return async () => {
        await box.hibernate();
        await check();
      };
    },
  },
  {
    title: "Fork with n files, and delete the fork",
    size: 1000,
    async prepare(size, resources) {
      const { box } = await sandboxWithFiles(size, resources);
      return async () => {
        await using fork = await box.fork();
        assert.equal(await evaluate(fork, COUNT_FILES), String(size));
      };
    },
  },
  {
    title: "List n files, in pages of 100",
    size: 1000,
    async prepare(size, resources) {
      const { http, box } = await sandboxWithFiles(size, resources);
      const path = `/v1/sandboxes/${box.id}/files?pageSize=100`;
      return async () => assert.equal(await http.countItems(path), size);
    },
  },
  {
    title: "An execution that is sent n files",
    size: 100,
    async prepare(size, resources) {
      const { box } = await sandboxWithFiles(0, resources);
      const files = Object.fromEntries(Array.from({ length: size }, (_, n) => [`${n}.txt`, "."]));
      return async () => {
        assert.equal(await evaluate(box, COUNT_FILES, { files }), String(size));
      };
    },
  },
  {
    title: "Upload and download n MB",
    size: 10,
    async prepare(size, resources) {
      const { box } = await sandboxWithFiles(0, resources);
      const bytes = randomBytes(size * 1_000_000);
      return async () => {
        await box.upload("data", bytes);
        assert(bytes.equals(await box.download("data")));
      };
    },
  },
];
