import { defineBuiltIns, defineLazyGlobal } from "./define.ts";

export function installWebGlobals(): void {
  defineBuiltIns(globalThis, {
    atob: (encoded: unknown) => native.load("byte-text").atob(encoded),
    btoa: (binary: unknown) => native.load("byte-text").btoa(binary),
    structuredClone: (value: unknown) => native.load("structured-clone").structuredClone(value),
    queueMicrotask(callback: unknown): void {
      if (typeof callback !== "function") {
        throw new TypeError('The "callback" argument must be of type function');
      }
      native.enqueue(callback);
    },
  });
  defineLazyGlobal("crypto", () => native.load("crypto").crypto);
  defineLazyGlobal("TextDecoder", () => native.load("text-encoding").TextDecoder);
  defineLazyGlobal("TextEncoder", () => native.load("text-encoding").TextEncoder);
  defineLazyGlobal("URL", () => native.load("url").URL);
  defineLazyGlobal("URLSearchParams", () => native.load("url").URLSearchParams);
}
