import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { globSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertRefused, cli, eventually, newProject, startServer } from "../support.mjs";
import { codesOf, descendantsOf, file, newSandbox, plain } from "./support.mjs";

test("a table is analysed over several executions, and a chart comes back", async () => {
  const server = await startServer();
  const box = await newSandbox(server);
  const files = [file("sales.csv", "region,units\nNorth,3\nSouth,1\nNorth,2\n")];
  await box.evaluate("import pandas as pd; df = pd.read_csv('sales.csv')", { files });
  await box.hibernate();

  const {
    result,
    displays,
    files: made,
    stderr,
  } = await box.execute(
    "totals = df.groupby('region').sum(); totals.plot.bar(); totals.to_excel('t.xlsx'); totals",
  );
  assert.match(result["text/html"], /<td>5<\/td>/);
  assert.equal(Buffer.from(displays[0]["image/png"], "base64").toString("latin1", 1, 4), "PNG");
  assert.deepEqual([made.map(({ path }) => path), stderr], [["t.xlsx"], ""]);

  const draw = "import numpy, random; numpy.random.rand(), random.random()";
  const [one, two] = [await newSandbox(server), await newSandbox(server)];
  const drawn = `${await one.evaluate(draw)} ${await two.evaluate(draw)}`.match(/[\d.]+/g);
  assert.equal(new Set(drawn).size, 4);
});

test("a bare virtual environment works, and what a sandbox cannot load there is named", async () => {
  const runtimes = {
    bare: { python: "venv/bin/python" },
    strict: { python: "venv/bin/python", preload: ["absent"] },
  };
  const folder = newProject({ config: { sandbox: { preload: [], runtimes } } });
  execFileSync("python3", ["-m", "venv", "--without-pip", join(folder, "venv")]);
  const [packages] = globSync(join(folder, "venv/lib/python*/site-packages"));
  writeFileSync(join(packages, "only_here.py"), "answer = 42\n");
  const server = await startServer({ folder });

  const usual = await newSandbox(server);
  assert.equal((await usual.execute("import only_here")).error.name, "ModuleNotFoundError");
  await usual.evaluate(
    "import numpy; grid = numpy.ones(3); label = 'kept'; open('f', 'w').close()",
  );
  const snapshot = (await server.post(`${usual.path}/snapshots`)).body.id;

  const bare = await newSandbox(server, { runtime: "bare", snapshot });
  const got = await bare.execute("import only_here, os; only_here.answer, label, os.listdir()");
  assert.equal(got.result["text/plain"], "(42, 'kept', ['f'])");
  assert.deepEqual(codesOf(got), ["variables_lost"]);
  assert.match(got.notices[0].message, /grid/);

  assertRefused(
    await server.post("/v1/sandboxes", { runtime: "strict" }),
    503,
    "sandbox.unavailable",
    /cannot import absent/,
  );
});

test("a zygote that is killed takes no sandbox with it, and is started again", async () => {
  const server = await startServer({ config: plain });
  const first = await newSandbox(server);
  await first.hibernate();
  await eventually(() => descendantsOf(server.pid).length === 1);
  const [zygote] = descendantsOf(server.pid);
  await first.evaluate("x = 1");

  process.kill(zygote, "SIGKILL");
  await eventually(() => descendantsOf(zygote).length === 0);
  assert.equal(await first.evaluate("x"), "1");
  assert.equal(await (await newSandbox(server)).evaluate("2"), "2");
});

test("the doctor tries each runtime, and prints the command that installs what is missing", () => {
  const runtimes = { bare: { python: "my venv/bin/python" } };
  const folder = newProject({ config: { sandbox: { preload: [], runtimes } } });
  execFileSync("python3", ["-m", "venv", "--without-pip", join(folder, "my venv")]);
  const { checks } = JSON.parse(cli(folder, ["doctor", "--json"]).stdout);
  assert.partialDeepStrictEqual(
    checks.filter(({ name }) => name === "sandbox"),
    [
      {
        status: "warning",
        remedy: `'${folder}/my venv/bin/python' -m pip install numpy pandas matplotlib`,
      },
      { status: "ok" },
    ],
  );
});
