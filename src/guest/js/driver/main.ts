// The driver of a JavaScript sandbox. This runs once, in the zygote, after the prelude. The exports
// are what interpreter/interpreter.cpp calls.

import { defineBuiltIns } from "../library/stubs/define.ts";
import { display } from "./cells.ts";
import { Bytes } from "./encodings.ts";
import { fs, Stats } from "./fs.ts";
import { installLoop } from "./loop.ts";
import { path } from "./path.ts";
import { surveyBuiltIns } from "./state/built-ins.ts";
import { print, process, readLine } from "./streams.ts";
import { callTool, ToolError } from "./tools.ts";
import { noteInitialGlobals } from "./variables.ts";

export { finish, run } from "./cells.ts";
export { load } from "./state/load.ts";
export { save } from "./state/save.ts";

const MODULES = new Map<string, object>([
  ["fs", fs],
  ["fs/promises", fs.promises],
  ["path", path],
  ["process", process],
]);

function requireModule(name: unknown): object {
  const module = MODULES.get(String(name).replace(/^node:/, ""));
  if (module !== undefined) return module;
  const offered = [...MODULES.keys()].join(", ");
  const error = new Error(`Cannot find module '${name}'. A sandbox has only ${offered}.`);
  throw Object.assign(error, { code: "MODULE_NOT_FOUND" });
}

native.print = print;
installLoop();
Reflect.deleteProperty(globalThis, "input");
defineBuiltIns(globalThis, {
  callTool,
  display,
  fs,
  process,
  readLine,
  require: requireModule,
  ToolError,
});
// Nearly every cell needs it, and here all sandboxes share its pages.
native.load("inspect");
surveyBuiltIns({ Bytes, Stats, path });
noteInitialGlobals();
