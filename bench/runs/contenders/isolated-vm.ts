// A V8 isolate for each run, on the application's thread, where a call needs no change of thread.

import ivm from "isolated-vm";
import { type Contender, isAsync } from "./contender.ts";

const COPY = "{ arguments: { copy: true }, result: { copy: true, promise: true } }";
const WAITING_API = `const api = { call: (value) => $0.apply(undefined, [value], ${COPY}) };`;
const DIRECT_API = "const api = { call: $0 };";

export const contender: Contender = {
  async run({ source, call }) {
    const isolate = new ivm.Isolate({ memoryLimit: 64 });
    try {
      const api = isAsync(call) ? WAITING_API : DIRECT_API;
      const bridge = call && (isAsync(call) ? new ivm.Reference(call) : new ivm.Callback(call));
      return await isolate
        .createContextSync()
        .evalClosureSync(`${api} return (async () => { ${source} })();`, [bridge], {
          result: { copy: true, promise: true },
        });
    } finally {
      isolate.dispose();
    }
  },
};
