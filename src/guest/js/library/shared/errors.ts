const LEGACY_CODES = {
  InvalidCharacterError: 5,
  TypeMismatchError: 17,
  QuotaExceededError: 22,
  DataCloneError: 25,
};

/** Stands in for DOMException, which the guest lacks. Programs tell these apart by `name`. */
export function domException(name: keyof typeof LEGACY_CODES, message: string): Error {
  return Object.defineProperties(new Error(message), {
    name: { value: name, writable: true, configurable: true },
    code: { value: LEGACY_CODES[name], writable: true, configurable: true },
  });
}

/** Adds the `code` that Node gives the same failure. */
export function withCode(error: Error, code: string): Error {
  return Object.assign(error, { code });
}
