import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { freePort } from "../../cluster/services/daemon.mjs";
import { assertJobWorks, NPM_TARBALL } from "../job.mjs";
import { newProject } from "../user.mjs";

/** Starts Next.js's server on a free port, and gives the route's answer. */
async function askRoute(project, command) {
  const server = project.start("sh", "-c", `echo $$ && exec ${command}`);
  const ended = server.catch((error) => error);
  const lines = createInterface({ input: server.child.stdout })[Symbol.asyncIterator]();
  const pid = Number((await lines.next()).value);
  for await (const line of lines) {
    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
    if (!url) continue;
    const reply = await fetch(`${url}/refund`, { method: "POST" }).finally(() => process.kill(pid));
    const body = await reply.text();
    const { stderr } = await ended;
    assert.ok(reply.ok, stderr);
    return JSON.parse(body);
  }
  throw await ended;
}

/** With no configuration under `next start`, and then standalone, away from the project. */
async function buildAndServe(name, flags, standaloneNeeds) {
  const env = { NEXT_TELEMETRY_DISABLED: "1", HOSTNAME: "127.0.0.1" };
  const project = await newProject(name, { runtimes: ["node22"], env });
  await project.add("apps/node", "apps/next");
  await project.run("npm", "install", "--no-audit", NPM_TARBALL);

  async function build() {
    const { stdout, stderr } = await project.start("node_modules/.bin/next", "build", ...flags);
    assert.doesNotMatch(stdout + stderr, /node_modules\/mantlet/, "It warns of the package.");
  }

  await build();
  await assertJobWorks(project, ["node_modules/.bin/mantlet"], () =>
    askRoute(project, "node_modules/.bin/next start --hostname 127.0.0.1 --port 0"),
  );

  const config = { output: "standalone", ...standaloneNeeds };
  await project.write("next.config.mjs", `export default ${JSON.stringify(config)};`);
  await build();
  await project.run("mv", ".next/standalone", "deployed");
  await project.run("rm", "-r", "node_modules", ".next");
  const mantlet = "deployed/node_modules/mantlet/native/linux-x64/bin/mantlet";
  await assertJobWorks(project, [mantlet], async () =>
    askRoute(project, `env PORT=${await freePort()} node deployed/server.js`),
  );
}

export const next = () => buildAndServe("next", [], {});

// Files are traced there only for the packages that stay out of the bundle.
export const nextWebpack = () =>
  buildAndServe("next-webpack", ["--webpack"], { serverExternalPackages: ["mantlet"] });
