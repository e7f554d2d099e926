import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cli, newProject } from "../support.mjs";
import { newSecret, serverWith } from "./support.mjs";

const secret = newSecret();
// No run takes place here, so nothing is sent.
const url = "https://hooks.invalid/a";
const valid = `url: ${url}\n    secret: ${secret}`;

const mistakes = [
  [`url: ${url}`, /2:5: webhooks\[0\]: missing key "secret"/],
  [`url: ${url}\n    secret: hidden`, /3:13: webhooks\[0\]\.secret: A secret is whsec_/],
  [`url: ${url}\n    secret: [${secret}, whsec_hiddenAA]`, /secret\[1\]: .*at least 24 bytes/],
  [`url: ${url}\n    secret: []`, /Give 1 to 8 secrets/],
  [`url: ${url}\n    secret: \${NO_SUCH_SECRET}`, /3:13: .*NO_SUCH_SECRET is not set/],
  [`url: http://hooks.invalid/hidden\n    secret: ${secret}`, /2:10: .*allowInsecureHttp/],
  [`url: https://ann:hidden@hooks.invalid\n    secret: ${secret}`, /belong in `headers`/],
  ["https://hooks.invalid/hidden", /webhooks\[0\]: Give a mapping/],
  [`${valid}\n    event: [run.finished]`, /4:5: .*unknown key "event".*events/],
  [`${valid}\n    events: [run.done]`, /events\[0\]: .*run\.finished/],
  [`${valid}\n    headers: Bearer hidden`, /headers: Give a mapping/],
  [`${valid}\n    headers: {Webhook-Id: hidden}`, /writes this header by itself/],
  [`${valid}\n    headers: {A: "hidden\\nB: c"}`, /no line break/],
  [`${valid}\n    retrySeconds: [5, -1]`, /retrySeconds\[1\]: A pause is from 0/],
  [`${valid}\n    timeoutMs: 0`, /timeoutMs: .*from 1 to 300000/],
  [`${valid}\n    name: a/b`, /name: A name has/],
  [`${valid}\n  - ${valid}`, /webhooks\[1\]: An earlier webhook/],
];

test("a mistake stops the server, with its position and without its secrets", () => {
  const folder = newProject();
  for (const [text, message] of mistakes) {
    writeFileSync(join(folder, "mantlet.yaml"), `webhooks:\n  - ${text}\n`);
    const { status, stderr } = cli(folder, ["serve", "--listen", "127.0.0.1:0"]);
    assert.equal(status, 2, text);
    assert.match(stderr, message);
    assert.ok(!stderr.includes("hidden") && !stderr.includes(secret), stderr);
  }
});

test("plain HTTP when allowed by name, a URL twice under two names, and no list are fine", async () => {
  const insecure = { url: "http://hooks.invalid/a", secret, allowInsecureHttp: true };
  for (const webhooks of [[insecure, { ...insecure, name: "second" }], null]) {
    assert.equal(await (await serverWith(webhooks)).stop(), 0);
  }
});
