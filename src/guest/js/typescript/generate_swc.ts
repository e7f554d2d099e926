// Turns the WebAssembly build of SWC inside npm `amaro` into C.
//
// Usage: node generate_swc.ts WASM2C AMARO_INTERNAL_JS OUTPUT_DIR PARTS

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The wasm-bindgen imports that `transformSync` reaches, and their names in imports.cpp. */
const IMPLEMENTED = new Map([
  ["__wbg_entries_3265d4158b33e5dc", "swc_object_entries"],
  ["__wbg_get_67b2ba62fc30de12", "swc_reflect_get"],
  ["__wbg_get_b9b93047fe3cf45b", "swc_array_get"],
  ["__wbg_getwithrefkey_1dc361bd10053bfe", "swc_object_get"],
  ["__wbg_iterator_9a24c88df860dc65", "swc_symbol_iterator"],
  ["__wbg_length_e2d2a49132c1b256", "swc_array_length"],
  ["__wbg_new_405e22f390576ce2", "swc_object_new"],
  ["__wbg_set_3f1d0b984ed272ed", "swc_object_set"],
  ["__wbindgen_boolean_get", "swc_boolean_get"],
  ["__wbindgen_in", "swc_object_has"],
  ["__wbindgen_is_falsy", "swc_is_falsy"],
  ["__wbindgen_is_function", "swc_is_function"],
  ["__wbindgen_is_object", "swc_is_object"],
  ["__wbindgen_is_string", "swc_is_string"],
  ["__wbindgen_is_undefined", "swc_is_undefined"],
  ["__wbindgen_jsval_loose_eq", "swc_loosely_equal"],
  ["__wbindgen_number_new", "swc_number_new"],
  ["__wbindgen_object_clone_ref", "swc_clone_handle"],
  ["__wbindgen_object_drop_ref", "swc_drop_handle"],
  ["__wbindgen_string_get", "swc_string_get"],
  ["__wbindgen_string_new", "swc_string_new"],
]);

/** The exports that the C++ side calls. */
const EXPORTS = new Map([
  ["transformSync", "swc_transform"],
  ["__wbindgen_export_2", "swc_malloc"],
]);

const MANGLED_HOST = "w2c_0x5F__wbindgen__placeholder__0x5F";

// The jail allows no signal handlers, so memory accesses are checked in code. wasm2c's own count
// of calls is turned off in favour of STACK_CHECK.
const CONFIGURATION = `#define WASM_RT_USE_MMAP 0
#define WASM_RT_MEMCHECK_BOUNDS_CHECK 1
#define WASM_RT_NONCONFORMING_UNCHECKED_STACK_EXHAUSTION 1
`;

// Frames differ in size a hundredfold, so only measuring the depth in bytes bounds the stack
// without refusing reasonable programs.
const STACK_CHECK = `
extern __attribute__((visibility("hidden"))) uintptr_t swc_stack_limit;
#undef FUNC_PROLOGUE
#define FUNC_PROLOGUE \\
  if (UNLIKELY((uintptr_t)__builtin_frame_address(0) < swc_stack_limit)) TRAP(EXHAUSTION);
`;

interface Declaration {
  /** The name in the WebAssembly module. */
  name: string;
  /** The name that wasm2c gave it in C. */
  symbol: string;
  result: string;
  parameters: string[];
}

function extractWasm(script: string): Buffer {
  // "AGFzbQ" is the magic number "\0asm" in base64.
  const encoded = /"(AGFzbQ[^"]+)"/.exec(script)?.[1];
  if (encoded === undefined) throw new Error("amaro no longer embeds its WebAssembly as base64");
  return Buffer.from(encoded, "base64");
}

function findDeclarations(header: string, kind: "import" | "export"): Declaration[] {
  const pattern = new RegExp(`/\\* ${kind}:.*'(\\w+)' \\*/\\n(\\w+) (\\w+)\\((.*)\\);`, "g");
  return Array.from(header.matchAll(pattern), (match) => {
    const [, name = "", result = "", symbol = "", parameters = ""] = match;
    return { name, symbol, result, parameters: parameters.split(", ") };
  });
}

/** Maps wasm2c's mangled symbols to readable ones. Fails when amaro has dropped a function. */
function chooseNames(declared: Declaration[], wanted: Map<string, string>): [string, string][] {
  return Array.from(wanted, ([name, readable]) => {
    const declaration = declared.find((candidate) => candidate.name === name);
    if (declaration === undefined) throw new Error(`amaro's WebAssembly no longer has ${name}`);
    return [declaration.symbol, readable];
  });
}

function trappingStub({ symbol, result, parameters }: Declaration): string {
  const named = parameters.map((type, index) => `${type} p${index}`).join(", ");
  return `${result} ${symbol}(${named}) { wasm_rt_trap(WASM_RT_TRAP_UNREACHABLE); }\n`;
}

/** Left to itself, GCC makes a call of most loads and stores, which halves SWC's speed. */
function forceInlining(helpers: string): string {
  return helpers.replaceAll("static inline", "static inline __attribute__((always_inline))");
}

function generate(wasm2c: string, amaro: string, directory: string, parts: number): void {
  const path = (file: string) => join(directory, file);
  const read = (file: string) => readFileSync(path(file), "utf8");

  mkdirSync(directory, { recursive: true });
  writeFileSync(path("swc.wasm"), extractWasm(readFileSync(amaro, "utf8")));
  const options = ["--module-name=swc", `--num-outputs=${parts}`, "--output=swc.c"];
  execFileSync(wasm2c, [...options, "swc.wasm"], { cwd: directory, stdio: "inherit" });

  const header = read("swc.h");
  const imports = findDeclarations(header, "import");
  const names = new Map([
    [MANGLED_HOST, "SwcHost"],
    ...chooseNames(imports, IMPLEMENTED),
    ...chooseNames(findDeclarations(header, "export"), EXPORTS),
  ]);
  const write = (file: string, code: string) => {
    const renamed = code.replace(/\bw2c_\w+/g, (symbol) => names.get(symbol) ?? symbol);
    writeFileSync(path(file), renamed);
  };

  const stubs = imports.filter(({ name }) => !IMPLEMENTED.has(name)).map(trappingStub);
  write("swc_stubs.c", `#include "swc.h"\n${stubs.join("")}`);
  write("swc.h", CONFIGURATION + header);
  write("swc-impl.h", forceInlining(read("swc-impl.h")) + STACK_CHECK);
  for (let part = 0; part < parts; part++) {
    write(`swc_${part}.c`, read(`swc_${part}.c`));
  }
}

const [wasm2c, amaro, directory, parts] = process.argv.slice(2);
if (!wasm2c || !amaro || !directory || !parts) {
  throw new Error("usage: node generate_swc.ts WASM2C AMARO_INTERNAL_JS OUTPUT_DIR PARTS");
}
generate(wasm2c, amaro, directory, Number(parts));
