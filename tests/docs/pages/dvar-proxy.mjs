import { startFixture } from "../../mcp/support/upstreams.mjs";
import { POLICY } from "../props.mjs";

const CALL = `
  import { Client } from "@modelcontextprotocol/sdk/client/index.js";
  import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
  const client = new Client({ name: "editor", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  console.log(await client.callTool({ name: "get-sum", arguments: { a: 1, b: 2 } }));
  await client.close();
  await proxy.close();`;

export default async (stage) => {
  const { url } = await startFixture(stage.t, { transport: "http", catalogue: "shop.mjs" });
  stage.fill({ "https://crm.example/mcp": url });
  stage.write({ "dvar.yaml": POLICY });
  return { "proxy.listen": { after: CALL, prints: /sum: 3/ } };
};
