// One function's way through a server's gate.

import { performance } from "node:perf_hooks";
import { nodeCrypto } from "../../builtins.ts";
import { messageOf } from "../../failures.ts";
import { DvarOutputPolicyError } from "../../guard/errors.ts";
import type { ProtectedToolDefinition, ToolContext } from "../../guard/interface.ts";
import { checkContext, checkDefinition, codeOf, errorFor, identify } from "../../guard/tool.ts";
import { isObject } from "../../options.ts";
import { asJson } from "../json.ts";
import type { ServerGate } from "./gate.ts";

const WITHHELD = "The tool failed, and the output filter withholds its error.";

function inCanonicalOrder(_key: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b, "en")));
}

/** The core's `sha256`, which a lockfile compares. */
function hashOf(value: unknown): string {
  return nodeCrypto().hash("sha256", JSON.stringify(value, inCanonicalOrder));
}

/** An error can lead to a whole connection pool, so only the parts that were filtered go on. */
async function screened(gate: ServerGate, thrown: unknown): Promise<Error> {
  const { name, code, stack } = Object(thrown);
  const parts = Object.entries({ name, code, stack, message: messageOf(thrown) });
  const plain = parts.filter(([, part]) => typeof part === "string" || Number.isFinite(part));
  const { value } = await gate.filter(Object.fromEntries(plain));
  const error = Object.assign(new Error(WITHHELD), value);
  return thrown instanceof Error
    ? Object.setPrototypeOf(error, Object.getPrototypeOf(thrown))
    : error;
}

async function delivered(gate: ServerGate, result: unknown): Promise<unknown> {
  if (result === undefined) return result;
  const { value, summary } = await gate.filter(result);
  if (summary.status === "denied") throw new DvarOutputPolicyError(summary);
  return value;
}

export function protectTool<Arguments, Result>(
  gate: ServerGate,
  definition: ProtectedToolDefinition<Arguments, Result>,
): (args: Arguments, context?: ToolContext) => Promise<Awaited<Result>> {
  checkDefinition(definition);
  const { server, tool } = asJson("A tool", identify(definition, hashOf));
  if (definition.inputSchema !== undefined) {
    throw new TypeError(
      `A server cannot be sent the inputSchema of ${tool.name}. Give it under \`tools\` in the server's mantlet.yaml.`,
    );
  }

  return async (args, context = {}): Promise<Awaited<Result>> => {
    checkContext(context);
    if (context.approvalGrant !== undefined) {
      throw new TypeError("A server takes no approvalGrant. Its inbox decides approvals.");
    }
    const action = gate.completed({
      id: crypto.randomUUID(),
      ...context,
      server,
      tool,
      arguments: args,
    });
    const decision = await gate.commit(action);
    if (decision.effect !== "allow") throw errorFor(decision);

    const started = performance.now();
    // The tool has run by then, so its result or error matters more than this record.
    const record = (success: boolean, errorCode?: string) =>
      gate
        .record(decision.id, { success, errorCode, durationMs: performance.now() - started })
        .catch((failure) => {
          process.emitWarning(`The outcome of ${tool.name} was not recorded: ${failure.message}`);
        });

    let result: Result;
    try {
      result = await definition.execute(action.arguments as Arguments, context);
    } catch (thrown) {
      const error = await screened(gate, thrown);
      await record(false, codeOf(error));
      throw error;
    }
    await record(true);
    return (await delivered(gate, result)) as Awaited<Result>;
  };
}
