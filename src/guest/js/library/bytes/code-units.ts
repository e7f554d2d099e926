/** Well under the engine's limit on the number of arguments to one call. */
const UNITS_PER_CALL = 8192;

export function fromCodeUnits(units: Uint8Array | Uint16Array): string {
  const parts: string[] = [];
  for (let start = 0; start < units.length; start += UNITS_PER_CALL) {
    const part = units.subarray(start, start + UNITS_PER_CALL);
    parts.push(Reflect.apply(String.fromCharCode, undefined, part));
  }
  return parts.join("");
}
