import assert from "node:assert/strict";
import { join } from "node:path";
import { stdioFixture } from "../../mcp/support/upstreams.mjs";
import { patternOf } from "../markdown.mjs";

export default (stage) => {
  function describeRefund(description) {
    const catalogue = { tools: { refund: { description } } };
    stage.write({ "shop.mjs": `export default ${JSON.stringify(catalogue)};` });
  }
  describeRefund("Refund an order");
  const shop = stdioFixture({ catalogue: join(stage.folder, "shop.mjs") });
  stage.write({ "mantlet.yaml": { mcpServers: { shop } } });
  return {
    "shop refund, description": async ({ text }) => {
      describeRefund(/^\+ (.*)/m.exec(text)[1]);
      assert.match(await stage.sh("mantlet mcp diff", { exit: 1 }), patternOf(text));
    },
    "createServerInventory(": {
      before: 'const tools = [{ name: "find", inputSchema: { type: "object" } }];',
      after: "console.log(changes);",
      prints: /^\[\]$/m,
    },
  };
};
