// Which functions a class brings with it when it is rebuilt. Only those can use its private names.

import { textOf } from "../syntax/recipes.ts";
import { findOrigin } from "./functions.ts";

const ROLES = ["value", "get", "set"] as const;

export interface Place {
  /** The class, or its prototype. */
  holder: object;
  key: string | symbol;
  role: (typeof ROLES)[number];
}

export function ownValue(object: object, key: PropertyKey): unknown {
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}

/** The class whose prototype this is, if there is one. */
export function classWithPrototype(object: object): object | undefined {
  const type = ownValue(object, "constructor") as object;
  const isClass = findOrigin(type)?.recipe.form === "class";
  return isClass && ownValue(type, "prototype") === object ? type : undefined;
}

export function* membersOf(type: object): Generator<[object, Place]> {
  const source = findOrigin(type)?.recipe.source ?? "";
  for (const holder of [type, ownValue(type, "prototype") as object]) {
    for (const key of Reflect.ownKeys(holder)) {
      const property = Object.getOwnPropertyDescriptor(holder, key) as PropertyDescriptor;
      for (const role of ROLES) {
        const place = { holder, key, role };
        if (isWrittenAt(place, source, property[role])) yield [property[role], place];
      }
    }
  }
}

/** As opposed to one that a mixin has brought from another class, or that has changed its key. */
function isWrittenAt({ key, role }: Place, classSource: string, member: object): boolean {
  if (!findOrigin(member)?.comesWithClass) return false;
  const name = typeof key === "symbol" ? `[${key.description}]` : key;
  const hasThatName = ownValue(member, "name") === (role === "value" ? name : `${role} ${name}`);
  return hasThatName && classSource.includes(textOf(member));
}
