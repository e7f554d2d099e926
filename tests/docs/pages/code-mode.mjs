import assert from "node:assert/strict";
import { stdioFixture } from "../../mcp/support/upstreams.mjs";
import { connectClient, shellCommand, toolNamesOf } from "../props.mjs";

export default (stage) => {
  const mcpServers = { "my-shop": stdioFixture({ catalogue: "shop.mjs" }) };
  stage.write({ "mantlet.yaml": { mcpServers, sandbox: { preload: [] } } });
  stage.fill({ "/path/to": stage.folder });
  let client;
  async function call(name, input) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    assert.ok(!isError, content[0].text);
    return content[0].text;
  }
  return {
    "--code-mode": async ({ text }) => {
      client = await connectClient(stage, shellCommand(text));
      const names = await toolNamesOf(client);
      assert.deepEqual(names, ["search_tools", "run_program", "execute_python"]);
    },
    "declare const": async ({ text }) => {
      assert.equal(await call("search_tools", { query: "add numbers" }), text);
    },
    "listOrders()": async ({ text }) => {
      assert.equal(await call("run_program", { code: text }), "[]");
    },
    "// JavaScript": { as: "program" },
    "# Python": { as: "cell", prints: /'sum': 3/ },
  };
};
