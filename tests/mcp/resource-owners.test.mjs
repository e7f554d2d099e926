import assert from "node:assert/strict";
import { test } from "node:test";
import { openWith, unruly } from "./support/unruly.mjs";

test("a resource is found although another server announces a change during the search", async (t) => {
  const servers = { calm: unruly(), restless: unruly({ env: { RESTLESS: "1" } }) };
  const { client } = await openWith(t, servers);
  for (let count = 0; count < 3; count++) {
    const { contents } = await client.readResource({ uri: "unruly://page" });
    assert.equal(contents[0].text, "A page");
  }
  await assert.rejects(client.readResource({ uri: "unruly://none" }), /Unknown resource/);
});
