// One server with every kind of tool, and the mocks on loopback that those reach.

import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { startProxy } from "../cluster/services/proxy.mjs";
import { unruly } from "../mcp/support/unruly.mjs";
import { startFixture } from "../mcp/support.mjs";
import { plain } from "../server/sandboxes/support.mjs";
import { newProject, startServer } from "../server/support.mjs";
import { startReceiver } from "../server/webhooks/support.mjs";

/** For what is meant to time out. */
export const BRIEF_MS = 300;
const RETENTION_SECONDS = 60;

const python = join(import.meta.dirname, "../../.toolchain/bin/python");

// The server adopts its orphans, so that a process which it loses is still counted in its tree.
const AS_SUBREAPER = `import ctypes, os, sys
PR_SET_CHILD_SUBREAPER = 36
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])`;

const asking = (tool, approval) => ({
  id: tool,
  effect: "require_approval",
  when: { "tool.name": tool },
  approval,
});

const policy = {
  rules: [
    { id: "never", effect: "deny", when: { "tool.name": ["erase", "write"] } },
    { id: "taint", effect: "allow", when: { "tool.name": "get" }, addLabels: ["private"] },
    asking("refund", {}),
    asking("count", {}),
    asking("hurry", { expiresInSeconds: 1 }),
  ],
  runtime: {
    quotas: [{ id: "wide", metric: "calls", limit: 1e6, windowSeconds: 30, scope: ["agent"] }],
  },
};

const SERVICE_ROUTES = {
  get: (response) => response.setHeader("content-type", "application/json").end('{"total": 7}'),
  fail: (response) => response.writeHead(500).end(),
  reset: (response) => response.destroy(),
  hang: () => {},
  v1: (response) => response.end(),
};

/** It serves the HTTP tools, and takes the traces. */
async function startService(t) {
  const service = createServer((request, response) => {
    request.resume().on("end", () => SERVICE_ROUTES[/\w+/.exec(request.url)[0]](response));
  });
  await once(service.listen(0, "127.0.0.1"), "listening");
  t.after(() => service.close().closeAllConnections());
  return `http://127.0.0.1:${service.address().port}`;
}

/** A run's `metadata.hook` says what the receiver does with its notice. */
function answerHook({ data }) {
  if (data.metadata?.hook === "ignore") return new Promise(() => {});
  return data.metadata?.hook === "refuse" ? 500 : 204;
}

function toolsAt(url) {
  const echo = { command: "/bin/echo", args: ["done"] };
  return {
    http: {
      web: {
        get: { url: `${url}/get` },
        fail: { url: `${url}/fail` },
        reset: { url: `${url}/reset` },
        hang: { url: `${url}/hang`, timeoutMs: BRIEF_MS },
      },
    },
    commands: {
      shop: {
        look: echo,
        refund: echo,
        hurry: echo,
        erase: echo,
        scatter: { command: "/bin/sh", args: ["-c", "setsid sleep 90 & echo > /tmp/a; exit 3"] },
        stall: { command: "/bin/sleep", args: ["90"], timeoutMs: BRIEF_MS },
        flood: { command: "/usr/bin/yes", maxOutputBytes: 65536 },
      },
    },
  };
}

async function startUpstreams(t) {
  const [legacy, modern] = await Promise.all([
    startFixture(t, { transport: "http", revision: "legacy" }),
    startFixture(t, { transport: "http", revision: "modern" }),
  ]);
  const proxy = await startProxy(Number(new URL(modern.url).port));
  const mcpServers = {
    steady: unruly(),
    frail: unruly({ timeoutMs: 1000 }),
    legacy,
    modern,
    remote: { url: `http://127.0.0.1:${proxy.port}/mcp`, timeoutMs: 1000 },
  };
  return { mcpServers, proxy };
}

export async function startScene(t) {
  const url = await startService(t);
  const { mcpServers, proxy } = await startUpstreams(t);
  const receiver = await startReceiver(answerHook);
  const kept = `${RETENTION_SECONDS}s`;
  const hookTerms = { timeoutMs: 1000, retrySeconds: [0.1], keepSeconds: RETENTION_SECONDS };
  const config = {
    ...plain,
    ...toolsAt(url),
    mcpServers,
    telemetry: { endpoint: url },
    webhooks: [{ ...receiver.hook, ...hookTerms }],
    retention: { runs: kept, approvals: kept, audit: kept },
  };
  const folder = newProject({ config, policy });
  mkdirSync(join(folder, "tmp"));
  const server = await startServer({
    folder,
    env: { TMPDIR: join(folder, "tmp") },
    launcher: [python, "-c", AS_SUBREAPER],
  });
  return { t, server, agent: await server.as({ role: "agent" }), receiver, proxy };
}
