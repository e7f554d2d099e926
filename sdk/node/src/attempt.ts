// One call of `run`: carries out its effects, and settles its promise.

import { AsyncResource } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { type Call, type Callees, perform, toCall } from "./calls.ts";
import { CodecSession } from "./codecs/session.ts";
import type { ContinuationCodec } from "./codecs/types.ts";
import { writeToProcess } from "./console.ts";
import * as driver from "./driver.ts";
import { RunAbortedError } from "./errors.ts";
import { programFailure, runtimeFailure, withRunId } from "./failures.ts";
import type { GuardInternals } from "./guard/internals.ts";
import { SINK_FAILURE, screened } from "./guard/steps.ts";
import type { Blame, CoreError, Effect, Interruption, Request, RunnerHandle } from "./native.ts";
import type { RunInput, RunInterruption, RunResult } from "./types.ts";
import { decodeOrRefuse } from "./values/index.ts";

export interface Plan extends Callees {
  runner: RunnerHandle;
  request: Request;
  codec: ContinuationCodec<unknown> | undefined;
  input: RunInput<unknown>;
  guard: GuardInternals | undefined;
  isDurable: boolean;
}

type Result = RunResult<unknown, unknown>;

function toInterruption(interruption: Interruption, isGuarded: boolean): RunInterruption {
  const [id, hostFunctionName, args, payload, kind, line] = interruption;
  return {
    id,
    ...(isGuarded && { kind }),
    ...(line > 0 && { line }),
    hostFunctionName,
    arguments: decodeOrRefuse("Host function arguments", args) as unknown[],
    payload: decodeOrRefuse("Interruption payload", payload),
  };
}

export class Attempt implements driver.EffectTarget {
  readonly #plan: Plan;
  readonly #resolve: (result: Result) => void;
  readonly #reject: (error: unknown) => void;
  readonly #id: number;
  /** Callbacks run in the async context of the caller, whichever run woke the driver. */
  readonly #caller = new AsyncResource("mantlet.run");
  /** What the failed calls threw, by their index. */
  readonly #failures = new Map<number, { cause: unknown }>();
  #controller: AbortController | undefined;
  #codec: CodecSession | undefined;
  /** Resolves once the sink has had every event so far, to whether it heard the latest. */
  #published: Promise<boolean> | undefined;
  /** Of a durable run, once it is known. */
  #runId: string | undefined;
  #announced: Promise<unknown> | undefined;
  #hasEnded = false;
  #coreHasEnded = false;

  constructor(plan: Plan, resolve: (result: Result) => void, reject: (error: unknown) => void) {
    this.#plan = plan;
    this.#resolve = resolve;
    this.#reject = reject;
    if (plan.isDurable) this.#runId = plan.request.storedId;
    this.#id = driver.start(plan.runner, plan.request, this);
    if (plan.input.abortSignal?.aborted) {
      this.#abort();
      return;
    }
    plan.input.abortSignal?.addEventListener("abort", this.#abort);
    driver.launch();
  }

  carryOut(effect: Effect): void {
    this.#coreHasEnded = driver.isLast(effect);
    try {
      this.#caller.runInAsyncScope(this.#handle, this, effect)?.catch(this.#fail);
    } catch (error) {
      this.#fail(error);
    }
  }

  #handle(effect: Effect): Promise<unknown> | undefined {
    switch (effect[0]) {
      case "dispatch":
        return this.#call(toCall(effect));
      case "console": {
        const listener = this.#plan.input.onConsole ?? writeToProcess;
        return Promise.resolve(listener({ level: effect[2], text: effect[3] }));
      }
      case "events":
        this.#publish(effect[2]);
        return;
      case "enrolled":
        this.#runId = effect[2];
        this.#announced = Promise.resolve(this.#plan.input.onStart?.(effect[2]));
        return this.#announced;
      case "decode":
        return this.#codecSession().decode(this.#plan.input.continuation);
      case "commit":
        return this.#codecSession().commit();
      case "encode":
        return this.#codecSession().encode(effect[2]);
      case "completed":
        this.#finish({
          status: "completed",
          ...(this.#plan.isDurable && { runId: effect[3] }),
          value: decodeOrRefuse("JavaScript runtime result", effect[2]),
        });
        return;
      case "interrupted":
        this.#finish({
          status: "interrupted",
          ...(this.#plan.guard && { runId: effect[4] }),
          continuation: this.#plan.codec ? this.#codecSession().token : effect[2],
          interruptions: effect[3].map((each) =>
            toInterruption(each, this.#plan.guard !== undefined),
          ),
        });
        this.#controller?.abort();
        return;
      case "failed":
        // A token names its run only to the core.
        if (this.#plan.isDurable && this.#plan.request.token !== undefined) {
          this.#runId ??= effect[5] || undefined;
        }
        this.#fail(this.#errorFor(effect[2], effect[3], effect[4]));
    }
  }

  #publish(events: string): void {
    const tell = () => this.#plan.guard?.publish(JSON.parse(events)) ?? true;
    this.#published = Promise.resolve(this.#published).then(tell);
  }

  async #call(call: Call): Promise<void> {
    const { index } = call;
    if (this.#announced !== undefined) await this.#announced;
    if (this.#published !== undefined && !(await this.#published)) {
      const refusal = [
        "refusal",
        "RunPolicyError",
        SINK_FAILURE.message,
        "RUN_POLICY_DENIED",
      ] as const;
      return driver.answer(this.#id, index, [...refusal]);
    }
    if (this.#hasEnded) return;
    const { answer, failure } = await perform(this.#plan, call, this.#signal());
    if (failure !== undefined) this.#failures.set(index, failure);
    driver.answer(this.#id, index, answer);
  }

  #signal(): AbortSignal {
    if (this.#controller === undefined) {
      this.#controller = new AbortController();
      // Every call in flight may listen.
      setMaxListeners(0, this.#controller.signal);
    }
    return this.#controller.signal;
  }

  #codecSession(): CodecSession {
    this.#codec ??= new CodecSession(this.#id, this.#plan.codec, this.#signal());
    return this.#codec;
  }

  #errorFor(error: CoreError, blame: Blame, callIndex: number): unknown {
    const { guard } = this.#plan;
    const original = this.#failures.get(callIndex);
    const failure = guard && original ? { cause: screened(guard, original.cause) } : original;
    if (blame === "program") return programFailure(error, failure);
    return blame === "hostFunction" ? failure?.cause : runtimeFailure(error);
  }

  /** A caller who exits on hearing of a cancel must not leave a run for `recover` to revive. */
  #end(): Promise<void> | undefined {
    this.#hasEnded = true;
    this.#plan.input.abortSignal?.removeEventListener("abort", this.#abort);
    if (this.#plan.isDurable && !this.#coreHasEnded) return driver.abort(this.#id);
    driver.forget(this.#id);
  }

  #finish(result: Result): void {
    this.#end();
    if (this.#published === undefined) this.#resolve(result);
    else this.#published.then(() => this.#resolve(result));
  }

  readonly #abort = (): void => this.#fail(new RunAbortedError());

  readonly #fail = (error: unknown): void => {
    if (this.#hasEnded) return;
    const recorded = this.#end();
    this.#controller?.abort(error);
    const wasAborted = error instanceof RunAbortedError;
    const pending = [this.#codec?.abandon(wasAborted), wasAborted ? undefined : this.#published];
    Promise.all([recorded, ...pending]).then(() => this.#reject(withRunId(error, this.#runId)));
  };
}
