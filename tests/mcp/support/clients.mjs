// The official clients: version 1 of the SDK for the legacy revision, version 2 for the modern one.

export const VERSIONS = { legacy: "2025-11-25", modern: "2026-07-28" };
export const IDENTITY = { name: "mantlet-tests", version: "1.0.0" };

const ANSWERS = {
  elicit: { method: "elicitation/create", capability: "elicitation" },
  sample: { method: "sampling/createMessage", capability: "sampling" },
  roots: { method: "roots/list", capability: "roots" },
};

// Each SDK is loaded on first use, since many files need only one.
const SDKS = {
  async legacy() {
    const { ServerRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
    return {
      ...(await import("@modelcontextprotocol/sdk/client/index.js")),
      ...(await import("@modelcontextprotocol/sdk/client/stdio.js")),
      ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      keyOf: (method) => ServerRequestSchema.options.find((it) => it.shape.method.value === method),
      callTool: (client, params, options) => client.callTool(params, undefined, options),
    };
  },
  async modern() {
    return {
      ...(await import("@modelcontextprotocol/client")),
      ...(await import("@modelcontextprotocol/client/stdio")),
      options: { versionNegotiation: { mode: { pin: VERSIONS.modern } } },
      keyOf: (method) => method,
      callTool: (client, params, options) => client.callTool(params, options),
    };
  },
};

function newTransport(sdk, { url, headers, ...command }) {
  if (url) return new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  return new sdk.StdioClientTransport({ ...command, stderr: "pipe" });
}

/**
 * The SDK's own client, connected to `server` ({command, args, env} or {url, headers}) until the
 * test `t` ends. It offers `elicit`, `sample` and `roots` if given them, as `(params) => result`.
 * It also has `call(name, arguments, requestOptions)`, `stderr()`, and `heard(method)`, which
 * gives the params of the notifications so far.
 */
export async function connectTo(t, server, { revision = "legacy", ...answers } = {}) {
  const sdk = await SDKS[revision]();
  const client = new sdk.Client(IDENTITY, { ...sdk.options });
  for (const [name, { method, capability }] of Object.entries(ANSWERS)) {
    if (!answers[name]) continue;
    client.registerCapabilities({ [capability]: {} });
    client.setRequestHandler(sdk.keyOf(method), ({ params }) => answers[name](params));
  }
  const notifications = [];
  client.fallbackNotificationHandler = async (notification) => notifications.push(notification);

  const transport = newTransport(sdk, server);
  let stderr = "";
  transport.stderr?.on("data", (text) => {
    stderr += text;
  });
  t.after(() => client.close());
  await client.connect(transport).catch((cause) => {
    throw new Error(`The client could not connect: ${cause.message}\n${stderr}`, { cause });
  });
  return Object.assign(client, {
    call: (name, args = {}, options) => sdk.callTool(client, { name, arguments: args }, options),
    heard: (method) => notifications.filter((it) => it.method === method).map((it) => it.params),
    stderr: () => stderr,
  });
}

/** The text blocks of a tool's result, joined. */
export function textOf({ content }) {
  const blocks = content.filter(({ type }) => type === "text");
  return blocks.map(({ text }) => text).join("\n");
}
