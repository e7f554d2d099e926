import { type FunctionNames, type ManifestHandle, native } from "./native.ts";
import { isObject } from "./options.ts";
import type { HostFunction, HostFunctions } from "./types.ts";

/** Host functions as they were when they were given. */
export interface FunctionTable {
  manifest: ManifestHandle | undefined;
  byPath: ReadonlyMap<string, HostFunction>;
}

const NO_FUNCTIONS: FunctionTable = { manifest: undefined, byPath: new Map() };

/** Getters are passed over, so that listing the functions runs none of the caller's code. */
function dataProperties(object: object, describe: (key: string) => string): [string, unknown][] {
  const found: [string, unknown][] = [];
  for (const key of Object.getOwnPropertyNames(object)) {
    const property = Object.getOwnPropertyDescriptor(object, key);
    if (property === undefined || !("value" in property)) continue;
    if (!property.enumerable) throw new TypeError(`${describe(key)} must be enumerable.`);
    found.push([key, property.value]);
  }
  return found;
}

export function readFunctions(given: HostFunctions | undefined) {
  const functions = given ?? {};
  if (!isObject(functions)) throw new TypeError("Host functions must be an object of namespaces.");

  const names: FunctionNames = [];
  const byPath = new Map<string, HostFunction>();
  const describeGroup = (name: string) => `Host function namespace "${name}"`;
  for (const [namespace, group] of dataProperties(functions, describeGroup)) {
    if (!isObject(group)) throw new TypeError(`${describeGroup(namespace)} must be an object.`);
    const describe = (name: string) => `Host function "${namespace}.${name}"`;
    const members = dataProperties(group, describe);
    for (const [name, member] of members) {
      if (typeof member !== "function")
        throw new TypeError(`${describe(name)} must be a function.`);
      byPath.set(`${namespace}.${name}`, member as HostFunction);
    }
    names.push([namespace, ...members.map(([name]) => name)]);
  }
  return { names, byPath };
}

export function tableOf(functions: HostFunctions | undefined): FunctionTable {
  if (functions === undefined || functions === null) return NO_FUNCTIONS;
  const { names, byPath } = readFunctions(functions);
  return { manifest: native().createManifest(names), byPath };
}
