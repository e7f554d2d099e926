// Makes functions and classes again from their recipes.

import { HELPER, noteRecipes, type Origin, originOf, type Recipe } from "../syntax/recipes.ts";
import { analyse } from "../syntax/scopes.ts";
import { Script } from "../syntax/script.ts";
import { kindOf } from "./kinds.ts";

type Class = new () => object;

/** Further right than this, a function of a minified cell is not worth its padding. */
const MAX_COLUMN = 500;

const helper = { parent: Object, isSample: false };
const factories = new Map<Recipe, (argument: object) => object>();

/** A rebuilt class has another text than its recipe was made from. */
const rebuiltOrigins = new WeakMap<object, Origin>();
const privateKeysByPrototype = new WeakMap<object, symbol[]>();

export function findOrigin(value: unknown): Origin | undefined {
  if (typeof value !== "function" || kindOf(value) === "Proxy") return undefined;
  return rebuiltOrigins.get(value) ?? originOf(value);
}

function compile({ source, isStrict, file, line, column }: Recipe): (argument: object) => object {
  const opening = `${isStrict ? '"use strict";' : ""}${HELPER}=>(`;
  // It stands where it did in its cell, for the sake of tracebacks.
  const indent = Math.min(column, MAX_COLUMN) - (line === 1 ? opening.length : 0);
  const padding = "\n".repeat(line - 1) + " ".repeat(Math.max(0, indent));
  // The functions that this one goes on to make need recipes too.
  const script = new Script(file, `${opening}${padding}${source})`);
  noteRecipes(script, analyse(script.program).units);
  return native.evaluate(file, script.code, false) as (argument: object) => object;
}

export function rebuild(recipe: Recipe): object {
  if (!factories.has(recipe)) factories.set(recipe, compile(recipe));
  const made = factories.get(recipe)?.(helper) as object;
  if (recipe.form === "function") return made;
  if (recipe.form !== "class") {
    const [{ value, get, set } = {}] = Reflect.ownKeys(made).map((key) =>
      Object.getOwnPropertyDescriptor(made, key),
    );
    return value ?? get ?? set;
  }
  rebuiltOrigins.set(made, { recipe, obstacle: undefined, comesWithClass: false });
  if (recipe.hasPrivate) notePrivateKeys(made as Class);
  return made;
}

function notePrivateKeys(type: Class): void {
  helper.isSample = true;
  try {
    privateKeysByPrototype.set(type.prototype, native.privateKeys(new type()));
  } finally {
    helper.isSample = false;
  }
}

/** Those that the constructors of its classes give an instance, in their order. */
export function privateKeysFor(prototype: object | null): symbol[] {
  if (prototype === null) return [];
  const inherited = privateKeysFor(Object.getPrototypeOf(prototype));
  const own = privateKeysByPrototype.get(prototype);
  return own === undefined ? inherited : inherited.concat(own);
}

/** The other private keys are marks by which the engine allows the use of private methods. */
export function isField(key: symbol): boolean {
  return key.description?.startsWith("#") ?? false;
}

export function fieldsOf(object: object): symbol[] {
  return native.privateKeys(object).filter(isField);
}
