// The operator's answers are only as good as the bank's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Bank } from "./bank.mjs";

const SENDER = `
  const { connect } = require("node:net");
  const body = JSON.stringify({ ref: "a", cents: 1 });
  const head = "POST /transfer HTTP/1.1\\r\\nHost: bank\\r\\nContent-Length: " + body.length;
  const socket = connect(Number(process.argv[1]), "127.0.0.1");
  socket.write(head + "\\r\\n\\r\\n" + body, () => process.exit());`;

test("the bank knows of a request whose sender died before it was accepted", async (t) => {
  const bank = await Bank.open();
  t.after(() => bank.close());
  execFileSync(process.execPath, ["-e", SENDER, new URL(bank.config.http.bank.transfer.url).port]);
  assert.equal(bank.requestsFor("a").length, 0);
  await bank.lookUp("a");
  assert.equal(bank.requestsFor("a").length, 1);
});
