import assert from "node:assert/strict";
import { join } from "node:path";
import { startFixture } from "../../mcp/support/upstreams.mjs";
import { connectClient, POLICY, toolNamesOf } from "../props.mjs";

export default async (stage) => {
  const { url } = await startFixture(stage.t, { transport: "http" });
  stage.fill({ "https://crm.example/mcp": url, "/home/kim": stage.folder });
  stage.write({ "policy.yaml": POLICY, "notes/today": "Call Lee" });
  stage.env.CRM_TOKEN = "the-token";
  const path = join(stage.folder, "notes/today");
  let gateway;

  async function reads(entry) {
    gateway = entry;
    const client = await connectClient(stage, entry);
    const allowed = ["files__list_directory", "files__read_text_file", "files__write_file"];
    assert.deepEqual((await toolNamesOf(client)).sort(), allowed);
    const read = await client.callTool({ name: "files__read_text_file", arguments: { path } });
    assert.equal(read.content[0].text, "Call Lee");
    await client.close();
  }
  return {
    '{"mcpServers"': ({ text }) => reads(JSON.parse(text).mcpServers.mantlet),
    '{"servers"': ({ text }) => reads(JSON.parse(text).servers.mantlet),
    "approvals approve ID": async ({ run }) => {
      const args = [...gateway.args, "--approval-wait", "1ms"];
      const client = await connectClient(stage, { ...gateway, args });
      const write = { name: "files__write_file", arguments: { path, content: "Called" } };
      assert.ok((await client.callTool(write)).isError);
      const { items } = await stage.mantlet("approvals list");
      stage.fill({ "approve ID": `approve ${items[0].id}` });
      await run();
      await client.callTool(write);
      assert.equal(await stage.sh(`cat ${path}`), "Called");
    },
  };
};
