// The gateway in front of fixtures/unruly.mjs.

import { join } from "node:path";
import { openGateway, textOf } from "../support.mjs";

export const fixtures = join(import.meta.dirname, "../fixtures");

/** An entry of `mcpServers`. */
export function unruly({ manner = "refuse", ...settings } = {}) {
  return { command: process.execPath, args: [join(fixtures, "unruly.mjs"), manner], ...settings };
}

/** Gives a client `say(name, arguments)`: the text of the result, or of the protocol's error. */
export function withSay(client) {
  const say = (name, args) => client.call(name, args).then(textOf, ({ message }) => message);
  return Object.assign(client, { say });
}

/** Takes what `openGateway` does, and also gives a `client` and its `say`. */
export async function openWith(t, servers, options = {}) {
  const gateway = await openGateway(t, { servers, ...options });
  const client = withSay(await gateway.connect());
  return { ...gateway, client, say: client.say };
}
