// What the model is told.

import { asSchema, type Tool } from "ai";
import { native } from "../../native.ts";
import { outputSchemaOf } from "../schemas.ts";

const INSTRUCTIONS = `Runs a JavaScript or TypeScript program that can call the tools declared below.

- The code is the body of an async function. Await every call, and return the result. You see only that and the console output, so boil large results down.
- Use Promise.all for parallel calls. There is no network, file system or import, and nothing is kept between programs.
- A call that fails or is denied throws an error, which the program may catch.
- A call may wait for a person's approval. If they refuse, the program ends there, and its earlier calls have still happened.`;

export const INPUT_SCHEMA = {
  type: "object",
  properties: {
    code: { type: "string", description: "The program." },
    resume: {
      type: "string",
      description: 'In place of code, and only when a result with the status "waiting" gives it.',
    },
  },
  additionalProperties: false,
} as const;

export function waitingMessage(resume: string): string {
  return `The program is paused until a person approves. To ask them, call this tool with only {"resume": "${resume}"}. Do not send the code again: that would repeat its finished calls.`;
}

/** A tool's part of the code tool's context, which is keyed by name as `toolsContext` is. */
export function contextFor(name: string, context: unknown): unknown {
  return Object.hasOwn(Object(context), name) ? Object(context)[name] : undefined;
}

function signatureOf(name: string, tool: Tool, context: unknown): object {
  const { description, inputSchema, outputSchema } = tool;
  return {
    name,
    description:
      typeof description === "function"
        ? description({ context: contextFor(name, context) })
        : description,
    inputSchema: asSchema(inputSchema).jsonSchema,
    outputSchema:
      outputSchema && (outputSchemaOf(outputSchema) ?? asSchema(outputSchema).jsonSchema),
  };
}

/** Text, unless the description of one of the tools depends on the context. */
export function describe(
  tools: [name: string, Tool][],
): string | ((options: { context: unknown }) => string) {
  function text({ context }: { context?: unknown }): string {
    const signatures = tools.map(([name, tool]) => signatureOf(name, tool, context));
    const binding = native<{ describeTools(tools: string): string }>();
    return `${INSTRUCTIONS}\n\n\`\`\`ts\n${binding.describeTools(JSON.stringify(signatures))}\`\`\``;
  }
  return tools.some(([, tool]) => typeof tool.description === "function") ? text : text({});
}
