// One tool, as a program calls it.
//
// The host function takes the call through the gate, where a guarded runner would do so before it.
// That is because the policy must judge what the tool will receive, with the defaults and
// transforms of its schema, just as it does when the model calls the tool directly.

import { RunError } from "../../errors.ts";
import { messageOf } from "../../failures.ts";
import { screened } from "../../guard/steps.ts";
import type { Decision } from "../../guard/types.ts";
import type { HostFunctionContext } from "../../types.ts";
import type { ExecutionOptions } from "../ai-messages.ts";
import { type AiSettings, type AiTool, FRAMEWORK, resultOf, wantsApproval } from "../ai-tools.ts";
import { type Call, Gateway } from "../gateway.ts";
import { digest } from "../notes.ts";
import { describeInvalidInput, type InputSchema, parseInput, readInputSchema } from "../schemas.ts";
import { contextFor } from "./description.ts";
import { toJson } from "./json.ts";
import type { WaitingCall } from "./types.ts";

/** The payload of an interruption. */
export interface Question extends WaitingCall {
  callId: string;
  /** A digest of who made the call. */
  caller: string;
}

type Outcome = { value: unknown } | { question: Question };

export class Callee {
  readonly #name: string;
  readonly #tool: AiTool;
  readonly #schema: InputSchema;
  readonly #contextSchema: InputSchema;
  readonly #hasOwnSchema: boolean;
  readonly #gateway: Gateway<AiTool, ExecutionOptions>;

  constructor(name: string, tool: AiTool, settings: AiSettings) {
    this.#name = name;
    this.#tool = tool;
    this.#schema = readInputSchema(tool.inputSchema);
    this.#contextSchema = readInputSchema(Object(tool).contextSchema);
    this.#hasOwnSchema = settings.schema === undefined;
    const schema = settings.schema ?? this.#schema.accepted;
    // A program has a deadline, so it is stored where a direct call would wait for the inbox.
    const own = { framework: FRAMEWORK, schema, waitForApproval: false };
    this.#gateway = new Gateway(name, tool, { ...settings, ...own });
  }

  /** A call is resumed only after the framework's user has approved it. */
  async call(
    given: unknown,
    host: HostFunctionContext,
    outer: ExecutionOptions,
    onFinish: () => void,
  ): Promise<unknown> {
    let outcome: Outcome;
    try {
      const asked = host.resume?.payload as Question | undefined;
      const { idempotencyKey: id, abortSignal } = host;
      const call = {
        id,
        input: asked ? asked.input : await this.#parse(given),
        execution: await this.#executionFor(id, { ...outer, abortSignal }),
        isValidated: this.#hasOwnSchema && this.#schema.parse !== undefined,
        isApproved: asked !== undefined,
      };
      outcome = await this.#attempt(call, onFinish);
    } catch (thrown) {
      throw this.#toRefusal(thrown);
    }
    return "value" in outcome ? outcome.value : host.interrupt(outcome.question);
  }

  /** Whether this request comes from the caller for whom the question was asked. */
  async mayAnswer(question: Question, outer: ExecutionOptions): Promise<boolean> {
    const execution = await this.#executionFor(question.callId, outer);
    return question.caller === (await this.#callerOf(question.input, execution));
  }

  async #attempt(call: Call<ExecutionOptions>, onFinish: () => void): Promise<Outcome> {
    let decision: Decision | undefined;
    const onDecision = (heard: Decision) => {
      decision = heard;
    };
    const heardCall = { ...call, onDecision };
    if (!call.isApproved && (await wantsApproval(this.#tool, call.input, call.execution))) {
      if (await this.#gateway.needsApproval(heardCall, () => true)) {
        return await this.#ask(call, decision);
      }
    }
    const execute = async (checked: unknown) => {
      const result = await resultOf(this.#tool, checked, call.execution);
      onFinish();
      return result;
    };
    try {
      return { value: toJson(await this.#gateway.call(heardCall, execute, { isForGuest: true })) };
    } catch (thrown) {
      if (decision?.effect !== "require_approval") throw thrown;
      return await this.#ask(call, decision);
    }
  }

  async #ask({ input, execution }: Call<ExecutionOptions>, decision?: Decision): Promise<Outcome> {
    const approvalId = decision?.approval?.approvalId;
    const caller = await this.#callerOf(input, execution);
    const question = { tool: this.#name, input, callId: execution.toolCallId, caller };
    return { question: { ...question, ...(approvalId && { approvalId }) } };
  }

  async #parse(given: unknown): Promise<unknown> {
    const parsed = await parseInput(this.#schema, toJson(given ?? {}));
    if (parsed.success) return parsed.value;
    throw new TypeError(describeInvalidInput(this.#name, parsed.error));
  }

  async #executionFor(toolCallId: string, outer: ExecutionOptions): Promise<ExecutionOptions> {
    const parsed = await parseInput(this.#contextSchema, contextFor(this.#name, outer.context));
    if (parsed.success) return { ...outer, toolCallId, context: parsed.value };
    throw new TypeError(`The application gave ${this.#name} no valid context.`);
  }

  async #callerOf(input: unknown, execution: ExecutionOptions): Promise<string> {
    const { principal, tenant, session } = await this.#gateway.contextOf(input, execution);
    return digest(principal?.id, tenant?.id, session?.id);
  }

  /** The program learns what the SDK would have told the model. */
  #toRefusal(thrown: unknown): RunError {
    const shown = screened(this.#gateway.guard, thrown);
    const { name, code } = Object(shown);
    const refusal = new RunError(messageOf(shown), typeof code === "string" ? code : "TOOL_ERROR");
    refusal.name = typeof name === "string" ? name : "Error";
    return refusal;
  }
}
