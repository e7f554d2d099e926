// A receiver on loopback, which checks signatures with the specification's own library.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { after } from "node:test";
import { Webhook } from "standardwebhooks";
import { config, refundsNeedApproval } from "../scene.mjs";
import { eventually, newProject, ok, startServer } from "../support.mjs";

const listening = [];
after(() => {
  for (const server of listening) server.close().closeAllConnections();
});

export function newSecret() {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

/** An answer that never comes. */
export const silence = () => new Promise(() => {});

/**
 * `answer` is given each request, and returns a status or [status, headers]. It can be replaced.
 * `hook` is the receiver's entry for `webhooks`.
 */
export async function startReceiver(answer = () => 204, { tls, verifies = true } = {}) {
  const requests = [];
  const handle = async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (body === undefined) return;
    const { headers, url } = request;
    const event = verifies && new Webhook(receiver.hook.secret).verify(body, headers);
    requests.push({ ...event, id: headers["webhook-id"], headers, url, body });
    response.writeHead(...[await receiver.answer(requests.at(-1))].flat()).end("a private reply");
  };
  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  listening.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http${tls ? "s" : ""}://127.0.0.1:${server.address().port}/hook`;
  const receiver = {
    answer,
    requests,
    hook: { url, secret: newSecret() },
    until: (count) => eventually(() => requests.length >= count && requests),
    find: (matches) => eventually(() => requests.find(matches)),
  };
  return receiver;
}

/** One in which a refund needs an approval. */
export function projectWith(webhooks, files = {}) {
  const policy = { rules: [refundsNeedApproval] };
  return newProject({ config: { ...config, webhooks }, policy, files });
}

export function serverWith(webhooks, env = {}) {
  return startServer({ folder: projectWith(webhooks), env });
}

export async function deliveries(server, query = "") {
  return ok(await server.get(`/v1/webhooks/deliveries?pageSize=1000&${query}`)).items;
}

/** Waits for exactly `count` deliveries of that status. */
export function untilDeliveries(server, status, count) {
  return eventually(async () => {
    const items = await deliveries(server, `status=${status}`);
    return items.length === count && items;
  });
}

export async function audited(server, type) {
  const { items } = ok(await server.get("/v1/audit?after=0&pageSize=1000"));
  return items.filter((entry) => entry.type === type);
}

export const trivial = { source: "return 1" };
