/** Copies members onto an object as the engine defines its own: assignable, not enumerable. */
export function defineBuiltIns<Members extends object>(owner: object, members: Members): void {
  for (const key of Reflect.ownKeys(members)) {
    Object.defineProperty(owner, key, {
      value: members[key as keyof Members],
      writable: true,
      enumerable: false,
      configurable: true,
    });
  }
}

/** Defines a global that turns into a plain property when it is first read or assigned. */
export function defineLazyGlobal(name: string, create: () => unknown): void {
  const settle = (value: unknown): unknown => {
    // Reflect does not throw, so reading still works if the program has frozen the global object.
    Reflect.defineProperty(globalThis, name, { value, writable: true });
    return value;
  };
  Object.defineProperty(globalThis, name, {
    get: () => settle(create()),
    set: settle,
    enumerable: false,
    configurable: true,
  });
}
