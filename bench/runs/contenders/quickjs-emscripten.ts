// A QuickJS runtime for each run, all in one WebAssembly module. Objects cross as JSON.

import { getQuickJS, type QuickJSContext, type QuickJSHandle, Scope } from "quickjs-emscripten";
import type { Contender, Job } from "./contender.ts";

const engine = await getQuickJS();

function toGuest(context: QuickJSContext, value: unknown): QuickJSHandle {
  if (value === undefined) return context.undefined;
  if (typeof value === "number") return context.newNumber(value);
  if (typeof value === "string") return context.newString(value);
  return Scope.withScope((scope) => {
    const json = scope.manage(context.getProp(context.global, "JSON"));
    const text = scope.manage(context.newString(JSON.stringify(value)));
    return context.callMethod(json, "parse", [text]).unwrap();
  });
}

function toGuestLater(context: QuickJSContext, value: Promise<unknown>): QuickJSHandle {
  const promise = context.newPromise();
  value.then((settled) => {
    toGuest(context, settled).consume(promise.resolve);
    context.runtime.executePendingJobs();
  });
  return promise.handle;
}

function defineApi(context: QuickJSContext, call: Required<Job>["call"], scope: Scope): void {
  const bridge = context.newFunction("call", (argument) => {
    const value = call(argument && context.dump(argument));
    return value instanceof Promise ? toGuestLater(context, value) : toGuest(context, value);
  });
  const api = scope.manage(context.newObject());
  context.setProp(api, "call", scope.manage(bridge));
  context.setProp(context.global, "api", api);
}

export const contender: Contender = {
  run: ({ source, call }) =>
    Scope.withScopeAsync(async (scope) => {
      const context = scope.manage(engine.newContext());
      if (call) defineApi(context, call, scope);
      const promise = scope.manage(context.evalCode(`(async () => { ${source} })()`).unwrap());
      const settled = context.resolvePromise(promise);
      context.runtime.executePendingJobs();
      return context.dump(scope.manage((await settled).unwrap()));
    }),
};
