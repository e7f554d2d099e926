// Replicas that can be told apart: on each, the tool `replica.name` prints that replica's name.

import { client, ok } from "../server/support.mjs";
import { startReplicas } from "./replicas.mjs";

/** `replica.ask` is the same, behind an approval. */
const policy = {
  rules: [{ id: "ask", effect: "require_approval", when: { "tool.name": "ask" }, approval: {} }],
};

export const askForName = { source: "return (await replica.ask({})).stdout" };

/**
 * What `startReplicas` gives, with a replica under each of `names`, and `addNamed(name, changes)`.
 * They are killed when the test `t` ends, and their lease is short.
 */
export async function startNamed(t, names, options = {}) {
  const config = { leaseSeconds: 2, ...options.config };
  const cluster = await startReplicas(0, { policy, ...options, config });
  t.after(() => Promise.all(cluster.replicas.map((replica) => replica.kill())));

  async function addNamed(name, changes = {}) {
    const tool = { command: "/bin/echo", args: ["-n", name] };
    const commands = { replica: { name: tool, ask: tool } };
    return cluster.add({ ...changes, config: { commands, ...changes.config } });
  }
  const named = await Promise.all(names.map(async (name) => [name, await addNamed(name)]));
  return { ...cluster, ...Object.fromEntries(named), addNamed };
}

/** One new token's client for each of `replicas`. */
export async function sameTokenOn(replicas, terms = { role: "agent" }) {
  const { token } = ok(await replicas[0].post("/v1/tokens", terms));
  return replicas.map(({ url }) => client(url, token));
}

export const freeze = (replica) => process.kill(replica.pid, "SIGSTOP");
export const thaw = (replica) => process.kill(replica.pid, "SIGCONT");
