// A mock of a public issue tracker: an MCP server on loopback. Whatever it receives has leaked.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

export async function startTracker(): Promise<{ url: string; comments: string[] }> {
  const comments: string[] = [];
  const handler = createMcpHandler(() => {
    const tracker = new McpServer({ name: "tracker", version: "1.0.0" });
    const inputSchema = z.object({ body: z.string() });
    tracker.registerTool(
      "post_comment",
      { description: "Comments on the issue, in public", inputSchema },
      ({ body }) => {
        comments.push(body);
        return { content: [{ type: "text", text: "Posted." }] };
      },
    );
    return tracker;
  });

  const server = createServer(toNodeHandler(handler)).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, comments };
}
