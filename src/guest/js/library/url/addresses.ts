// Each function returns an IP address in its canonical form, or undefined if it is malformed.

const IPV6_PIECES = 8;
const DOTTED_QUAD = /^((0|[1-9]\d*)\.){3}(0|[1-9]\d*)$/;

/** A domain that ends in a number must be an IPv4 address. */
export function endsInNumber(domain: string): boolean {
  return /(^|\.)(\d+|0x[\da-f]*)\.?$/.test(domain);
}

/** Takes one to four numbers. The last fills all remaining bytes, so `127.1` is `127.0.0.1`. */
export function parseIpv4(text: string): string | undefined {
  const leading = text.replace(/\.$/, "").split(".").map(parseIpv4Number);
  const last = leading.pop() as number;
  const inRange = leading.every((byte) => byte < 256) && last < 256 ** (4 - leading.length);
  if (leading.length > 3 || !inRange) return undefined;
  const bytes = [24, 16, 8, 0].map((shift, index) => leading[index] ?? (last >>> shift) & 0xff);
  return bytes.join(".");
}

function parseIpv4Number(text: string): number {
  if (/^0x[\da-f]*$/.test(text)) return Number.parseInt(`0${text.slice(2)}`, 16);
  if (/^0[0-7]*$/.test(text)) return Number.parseInt(text, 8);
  return /^[1-9]\d*$/.test(text) ? Number(text) : NaN;
}

export function parseIpv6(text: string): string | undefined {
  const halves = withoutDottedQuad(text).split("::");
  const [head = [], tail = []] = halves.map((half) => (half === "" ? [] : half.split(":")));
  const omitted = IPV6_PIECES - head.length - tail.length;
  const isComplete = halves.length === 1 ? omitted === 0 : halves.length === 2 && omitted > 0;
  if (!isComplete) return undefined;

  const pieces = [...head, ...new Array<string>(omitted).fill("0"), ...tail];
  if (!pieces.every((piece) => /^[\da-f]{1,4}$/i.test(piece))) return undefined;
  return compressZeros(pieces.map((piece) => Number.parseInt(piece, 16).toString(16)).join(":"));
}

/** Rewrites a final `1.2.3.4` as two hexadecimal pieces. */
function withoutDottedQuad(text: string): string {
  const start = text.lastIndexOf(":") + 1;
  const quad = text.slice(start);
  if (!DOTTED_QUAD.test(quad) || parseIpv4(quad) === undefined) return text;
  const [a, b, c, d] = quad.split(".").map((byte) => Number(byte).toString(16).padStart(2, "0"));
  return `${text.slice(0, start)}${a}${b}:${c}${d}`;
}

/** Replaces the first of the longest runs of two or more zeros with `::`. */
function compressZeros(address: string): string {
  for (let length = IPV6_PIECES; length >= 2; length--) {
    const run = new RegExp(`(^|:)0(:0){${length - 1}}(:|$)`);
    if (run.test(address)) return address.replace(run, "::");
  }
  return address;
}
