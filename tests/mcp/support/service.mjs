// An HTTP service on loopback, and a guard whose `http:` tools call it from this process.

import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createGuard, createRunner } from "mantlet";
import { newProject } from "../../server/support.mjs";

export function sendJson(response, value, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/**
 * `answer(response, request)` replies, by default with `{ok: true}`. `requests` has each
 * {method, url, headers, body} that came. `tls` is the options of an HTTPS server.
 */
export async function startService(t, answer = (reply) => sendJson(reply, { ok: true }), tls) {
  const service = { requests: [], connections: 0 };
  const server = (tls ? https : http).createServer(tls ?? {}, async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming) };
    service.requests.push(request);
    answer(response, request);
  });
  server.on("connection", () => service.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  service.url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  service.close = () => server.close().closeAllConnections();
  t.after(service.close);
  return service;
}

/** The tools are `shop.NAME`. `call` gives {value}, or the {code, message} that a program sees. */
export async function openShop(tools, { config, policy, ...options } = {}) {
  const folder = newProject({ config: { http: { shop: tools }, ...config }, policy });
  const guard = await createGuard({
    configPath: join(folder, "mantlet.yaml"),
    stateDir: join(folder, "state"),
    ...options,
  });
  const context = {
    principal: { id: "kim", type: "user" },
    agent: { id: "a" },
    environment: "test",
  };
  const runner = createRunner({ guard, context });
  const call = async (name, input = {}) => {
    const source = `try { return { value: await shop.${name}(${JSON.stringify(input)}) }; }
                    catch ({ code, message }) { return { code, message }; }`;
    return (await runner.run({ source })).value;
  };
  return { folder, runner, call };
}
