const inputSchema = {
  type: "object",
  properties: { text: { type: "string" } },
  required: ["text"],
};

function run({ text }: { text: string }): object {
  return { content: [{ type: "text", text }] };
}

export default { tools: { echo: { inputSchema, run } } };
