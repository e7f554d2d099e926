// The kernel is the boundary. This narrows what a program can reach in the engine, and keeps the
// built-ins that the prelude relies on as they are.

const { defineProperty, freeze, getPrototypeOf } = Object;

/** The language allows one that never calls back. */
// biome-ignore lint/suspicious/noShadowRestrictedNames: it takes that global's place.
class FinalizationRegistry {
  register(): void {}

  unregister(): boolean {
    return false;
  }
}

/** The engine's known memory-safety bugs lie in these. */
function removeRiskyFeatures(): void {
  for (const name of ["Atomics", "SharedArrayBuffer"]) {
    Reflect.deleteProperty(globalThis, name);
  }
  defineProperty(globalThis, "FinalizationRegistry", { value: FinalizationRegistry });
  for (const name of ["resize", "transfer", "transferToFixedLength"]) {
    Reflect.deleteProperty(ArrayBuffer.prototype, name);
  }
}

/** Returns the stand-ins for the constructors of the four kinds of function. */
function forbidCodeGeneration(): object[] {
  const samples = [() => {}, async () => {}, function* () {}, async function* () {}];
  const standIns = samples.map((sample) => {
    const prototype: object = getPrototypeOf(sample);
    function standIn(): never {
      throw new TypeError("Function constructor is not allowed");
    }
    defineProperty(standIn, "name", { value: prototype.constructor.name });
    defineProperty(standIn, "prototype", { value: prototype });
    defineProperty(prototype, "constructor", { value: standIn });
    return standIn;
  });
  defineProperty(globalThis, "Function", { value: standIns[0] });
  defineProperty(globalThis, "eval", { value: undefined });
  return standIns;
}

const FROZEN_CLASSES = `
  Object Array String Number BigInt Boolean Symbol RegExp Date Map Set WeakMap WeakSet WeakRef
  Promise ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array
  Int32Array Uint32Array BigInt64Array BigUint64Array Float16Array Float32Array Float64Array`;
const FROZEN_OBJECTS = "JSON Math Reflect Proxy";
/** Programs may extend these, but not replace them. */
const OTHER_FIXED_GLOBALS = `
  Error EvalError RangeError ReferenceError SyntaxError TypeError URIError InternalError
  AggregateError FinalizationRegistry Iterator Function eval console globalThis`;

/** Makes the named globals constants, and returns their values. */
function fixGlobals(names: string): object[] {
  return (names.match(/\w+/g) ?? []).map((name) => {
    defineProperty(globalThis, name, { writable: false, configurable: false });
    return Reflect.get(globalThis, name);
  });
}

export function harden(): void {
  removeRiskyFeatures();
  const classes = [...forbidCodeGeneration(), ...fixGlobals(FROZEN_CLASSES)];
  fixGlobals(OTHER_FIXED_GLOBALS);
  for (const object of fixGlobals(FROZEN_OBJECTS)) {
    freeze(object);
  }
  for (const builtIn of classes) {
    for (const inherited of [builtIn, Reflect.get(builtIn, "prototype")]) {
      native.makeOverridable(inherited);
      freeze(inherited);
    }
  }
}
