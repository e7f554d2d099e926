// Every locale formats as en-US, so the `locales` argument is ignored throughout.

import type { Options } from "../shared/options.ts";
import { defineBuiltIns } from "./define.ts";

type Localizable = { toLocaleString(locales?: unknown, options?: unknown): string };

function dateMethod(name: string, shows: "date" | "time" | "both"): object {
  return {
    [name](this: Date, _locales?: unknown, options?: Options): string {
      const time = Date.prototype.getTime.call(this);
      return native.load("date-format").formatDate(time, shows, options);
    },
  };
}

function numberMethod(prototype: { valueOf(): number | bigint }): object {
  return {
    toLocaleString(_locales?: unknown, options?: Options): string {
      return native.load("number-format").formatNumber(prototype.valueOf.call(this), options);
    },
  };
}

export function installLocaleMethods(): void {
  defineBuiltIns(Number.prototype, numberMethod(Number.prototype));
  defineBuiltIns(BigInt.prototype, numberMethod(BigInt.prototype));
  defineBuiltIns(Date.prototype, dateMethod("toLocaleString", "both"));
  defineBuiltIns(Date.prototype, dateMethod("toLocaleDateString", "date"));
  defineBuiltIns(Date.prototype, dateMethod("toLocaleTimeString", "time"));

  // The engine's own returns a difference, and programs compare the result with 1.
  const compare = String.prototype.localeCompare;
  defineBuiltIns(String.prototype, {
    localeCompare(this: string, other: string): number {
      return Math.sign(compare.call(this, other));
    },
  });

  // The engine's own versions do not pass their arguments on to the elements.
  const listMethod = {
    toLocaleString(this: ArrayLike<Localizable | null>, locales?: unknown, options?: unknown) {
      return Array.from(this, (item) => item?.toLocaleString(locales, options)).join(",");
    },
  };
  defineBuiltIns(Array.prototype, listMethod);
  defineBuiltIns(Object.getPrototypeOf(Uint8Array.prototype), listMethod);
}
