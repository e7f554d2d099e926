import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, cli, ok, startServer } from "../support.mjs";
import { newSandbox, plain, startExecuting } from "./support.mjs";

const server = await startServer({ config: plain });

async function filesOf(caller, box, pageSize = 100) {
  const files = [];
  for (let token = ""; token !== undefined; ) {
    const page = ok(await caller.get(`${box.path}/files?pageSize=${pageSize}&pageToken=${token}`));
    assert.ok(page.items.length <= pageSize);
    files.push(...page.items);
    token = page.nextPageToken;
  }
  return files;
}

test("regular files are listed in pages, the same awake and asleep, through no link", async () => {
  const box = await newSandbox(server);
  assert.deepEqual(await filesOf(server, box), []);
  await box.evaluate(`import os
os.makedirs("in/deep")
for name in ["a&b=#.txt", "in/deep/é", b"not\\xffutf8", "z"]: open(name, "w").write("abc")
os.utime("z", (0, 1_700_000_000.5))
os.symlink("/usr", "outside"); os.symlink("in", "inside"); os.symlink("z", "alias")
os.mkfifo("pipe")`);
  const awake = await filesOf(server, box);
  assert.deepEqual(
    awake.map(({ path }) => path),
    ["a&b=#.txt", "in/deep/é", "not\ufffdutf8", "z"],
  );
  assert.deepEqual(awake.at(-1), { path: "z", size: 3, modifiedAt: "2023-11-14T22:13:20.500Z" });
  assert.deepEqual(await filesOf(server, box, 1), awake);

  await box.hibernate();
  assert.deepEqual(await filesOf(server, box, 3), awake);
  assert.equal(await box.state(), "hibernated");
  const badToken = await server.get(`${box.path}/files?pageToken=!`);
  assertRefused(badToken, 400, "request.invalid", /pageToken/);
});

test("a later page shows an upload or an execution that came after the first", async () => {
  const box = await newSandbox(server);
  await box.evaluate("for name in 'ab': open(name, 'w').close()");
  const page = async (query) => ok(await server.get(`${box.path}/files?${query}`));
  const restAfter = async (change) => {
    const { nextPageToken } = await page("pageSize=1");
    await change();
    return (await page(`pageToken=${nextPageToken}`)).items.map(({ path }) => path);
  };
  assert.deepEqual(await restAfter(() => {}), ["b"]);
  assert.deepEqual(await restAfter(() => box.upload("c", "")), ["b", "c"]);
  assert.deepEqual(await restAfter(() => box.evaluate("import os; os.remove('b')")), ["c"]);
});

test("files are listed while code runs, and what is left out is counted", async () => {
  const box = await newSandbox(server);
  await box.evaluate("import os; os.makedirs('/'.join(['d' * 250] * 5)); open('f', 'w').close()");
  const ending = await startExecuting(server, box, "import time; time.sleep(600)");
  assert.partialDeepStrictEqual(ok(await server.get(`${box.path}/files`)), {
    items: [{ path: "f", size: 0 }],
    unreadable: 1,
  });
  ok(await server.post(`${box.path}/interrupt`));
  await ending();
});

test("only its own tenant's agents list a sandbox's files", async () => {
  const owner = await server.as({ role: "agent", tenant: "acme" });
  const box = await newSandbox(owner, { name: "listed", language: "javascript" });
  await box.upload("new%0Aline", "12345");
  assert.equal((await filesOf(owner, box))[0].path, "new\nline");
  const stranger = await server.as({ role: "agent", tenant: "other" });
  assertRefused(await stranger.get(`${box.path}/files`), 404, "sandbox.not_found");
  const approver = await server.as({ role: "approver", tenant: "acme" });
  assertRefused(await approver.get(`${box.path}/files`), 403, "auth.forbidden");

  const env = { MANTLET_URL: server.url, MANTLET_TOKEN: owner.token };
  const list = (...words) => cli(server.folder, ["sandbox", "files", "listed", ...words], env);
  assert.match(list().stdout, /^BYTES +MODIFIED +PATH\n5 +\S+ +new\\u000aline\n$/);
  assert.deepEqual(JSON.parse(list("--json").stdout), { items: await filesOf(owner, box) });
});
