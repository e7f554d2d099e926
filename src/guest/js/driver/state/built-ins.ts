// What every sandbox starts with is not saved, but named by a path such as `Math.max`.

import { isObject } from "../../library/shared/objects.ts";

export const builtInAt = new Map<string, unknown>();
export const pathOfBuiltIn = new Map<unknown, string>();

/** Every path to a thing is kept, so that a later release may prefer another. */
export function surveyBuiltIns(unnamed: Record<string, object>): void {
  const { getPrototypeOf } = Object;
  const roots = {
    ...unnamed,
    AsyncFunction: getPrototypeOf(async () => {}),
    GeneratorFunction: getPrototypeOf(function* () {}),
    AsyncGeneratorFunction: getPrototypeOf(async function* () {}),
    TypedArray: getPrototypeOf(Uint8Array),
  };
  const queue: [string, object][] = [["", globalThis]];
  const note = (path: string, value: unknown) => {
    if (!isObject(value) && typeof value !== "symbol") return;
    builtInAt.set(path, value);
    if (pathOfBuiltIn.has(value)) return;
    pathOfBuiltIn.set(value, path);
    if (isObject(value) && value !== globalThis) queue.push([`${path}.`, value]);
  };
  for (const [name, root] of Object.entries(roots)) note(`%${name}%`, root);
  for (const [prefix, owner] of queue) {
    for (const key of Reflect.ownKeys(owner)) note(prefix + String(key), readQuietly(owner, key));
  }
}

/** A prototype's getters refuse the prototype itself. */
function readQuietly(owner: object, key: PropertyKey): unknown {
  try {
    return Reflect.get(owner, key);
  } catch {
    return undefined;
  }
}
