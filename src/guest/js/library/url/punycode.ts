// The encoding half of RFC 3492.

const DIGITS = "abcdefghijklmnopqrstuvwxyz0123456789";
const BASE = DIGITS.length;
const MIN_THRESHOLD = 1;
const MAX_THRESHOLD = 26;
const SKEW = 38;
const FIRST_DAMPING = 700;
const INITIAL_BIAS = 72;
const FIRST_NON_ASCII = 0x80;

/** Writes the ASCII characters, then where to insert each other one, in order of code point. */
export function toPunycode(label: string): string {
  const points = Array.from(label, (character) => character.codePointAt(0) as number);
  const others = new Set(points.filter((point) => point >= FIRST_NON_ASCII));
  const ascii = label.replace(/\P{ASCII}/gu, "");

  let output = ascii === "" ? "" : `${ascii}-`;
  let placed = ascii.length;
  let previous = FIRST_NON_ASCII;
  let bias = INITIAL_BIAS;
  let delta = 0;
  for (const next of [...others].sort((a, b) => a - b)) {
    delta += (next - previous) * (placed + 1);
    for (const point of points) {
      if (point < next) delta++;
      if (point !== next) continue;
      output += encodeDelta(delta, bias);
      bias = adaptBias(delta, placed + 1, placed === ascii.length);
      delta = 0;
      placed++;
    }
    delta++;
    previous = next + 1;
  }
  return output;
}

function encodeDelta(delta: number, bias: number): string {
  let text = "";
  let rest = delta;
  for (let weight = BASE; ; weight += BASE) {
    const threshold = Math.min(Math.max(weight - bias, MIN_THRESHOLD), MAX_THRESHOLD);
    if (rest < threshold) return text + DIGITS.charAt(rest);
    text += DIGITS.charAt(threshold + ((rest - threshold) % (BASE - threshold)));
    rest = Math.floor((rest - threshold) / (BASE - threshold));
  }
}

function adaptBias(delta: number, length: number, isFirst: boolean): number {
  const span = BASE - MIN_THRESHOLD;
  let scaled = Math.floor(delta / (isFirst ? FIRST_DAMPING : 2));
  scaled += Math.floor(scaled / length);
  let bias = 0;
  for (; scaled > (span * MAX_THRESHOLD) / 2; bias += BASE) scaled = Math.floor(scaled / span);
  return bias + Math.floor(((span + 1) * scaled) / (scaled + SKEW));
}
