// A sandbox's variables are the properties that its cells have given the global object.

import { createProperty } from "../library/shared/objects.ts";

/** A later cell may declare these again, but none may assign to them. */
export const constants = new Set<string>();

const initialValues = new Map<string, unknown>();

export function noteInitialGlobals(): void {
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    initialValues.set(name, Reflect.get(globalThis, name));
  }
}

export function variables(): [string, PropertyDescriptor][] {
  const isInitial = (name: string, value: unknown) =>
    initialValues.has(name) && Object.is(initialValues.get(name), value);
  return Object.entries(Object.getOwnPropertyDescriptors(globalThis)).filter(
    ([name, { value }]) => !isInitial(name, value),
  );
}

export interface Declaration {
  name: string;
  isConstant: boolean;
}

/** Makes way for a cell's declarations, or throws and changes nothing. */
export function declare(declarations: Declaration[]): void {
  for (const { name } of declarations) {
    if (Object.getOwnPropertyDescriptor(globalThis, name)?.writable !== false) continue;
    throw new SyntaxError(`'${name}' is built in, and cannot be declared at the top level.`);
  }
  for (const { name, isConstant } of declarations) {
    // The engine would make one that cannot be deleted.
    if (!Object.hasOwn(globalThis, name)) createProperty(globalThis, name, undefined);
    if (isConstant) constants.add(name);
    else constants.delete(name);
  }
}
