import { endsInNumber, parseIpv4, parseIpv6 } from "./addresses.ts";
import { percentDecode, percentEncode } from "./percent.ts";
import { toPunycode } from "./punycode.ts";

const FORBIDDEN_IN_HOST = /[\0 #/:<>?@[\\\]^|]/;
const FORBIDDEN_IN_DOMAIN = /[^!-~]|[#%/:<>?@[\\\]^|]/;
const NON_ASCII = /[\x80-\uffff]/;

/** Returns the host in its canonical form, or undefined if it is not allowed. */
export function parseHost(text: string, isSpecial: boolean): string | undefined {
  if (text.startsWith("[")) {
    const address = text.endsWith("]") ? parseIpv6(text.slice(1, -1)) : undefined;
    return address && `[${address}]`;
  }
  if (!isSpecial) return FORBIDDEN_IN_HOST.test(text) ? undefined : percentEncode(text, "opaque");

  const decoded = percentDecode(text);
  const domain = NON_ASCII.test(decoded) ? toAsciiDomain(decoded) : decoded.toLowerCase();
  if (!domain || FORBIDDEN_IN_DOMAIN.test(domain)) return undefined;
  return endsInNumber(domain) ? parseIpv4(domain) : domain;
}

/**
 * Approximates UTS #46 with the Unicode data that the engine already has, since the real tables
 * are larger than this whole library. The rules on joiners and text direction are not checked.
 */
function toAsciiDomain(domain: string): string | undefined {
  const visible = domain.replace(/(?!\p{Join_Control}|\p{Bidi_Control})\p{DI}/gu, "");
  // One character at a time, or a final capital sigma would get its word-ending form.
  const lowered = Array.from(visible.normalize("NFKC"), (character) => character.toLowerCase());
  const labels = lowered
    .join("")
    .normalize("NFC")
    .split(/[.\u3002]/);
  if (labels.some((label) => /^\p{M}|(?!\p{Join_Control})[\p{C}\p{Z}\ufffd]/u.test(label))) {
    return undefined;
  }
  return labels.map(toAsciiLabel).join(".");
}

function toAsciiLabel(label: string): string {
  return NON_ASCII.test(label) ? `xn--${toPunycode(label)}` : label;
}
