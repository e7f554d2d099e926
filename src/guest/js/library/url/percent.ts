import { utf8 } from "../bytes/decoders.ts";

/** What each part of a URL must escape. All of them escape anything but printable ASCII. */
const UNSAFE = {
  opaque: /[^ -~]+/g,
  fragment: /[^ -~]+|[ "<>`]/g,
  query: /[^ -~]+|[ "#<>]/g,
  specialQuery: /[^ -~]+|[ "#<>']/g,
  path: /[^ -~]+|[ "#<>?^`{}]/g,
  credentials: /[^ -~]+|[ "#<>?^`{}/:;=@[\\\]|]/g,
  form: /[^\w*.-]+/g,
};

export function percentEncode(text: string, part: keyof typeof UNSAFE): string {
  return text.replace(UNSAFE[part], (unsafe) => {
    // encodeURIComponent leaves a few marks as they are.
    return encodeURIComponent(unsafe.toWellFormed()).replace(/[!'()~]/g, escapeMark);
  });
}

/** Unlike decodeURIComponent it never throws: a stray `%` stays, and bad UTF-8 becomes U+FFFD. */
export function percentDecode(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    const pairs = escapes.slice(1).split("%");
    return utf8.decode(Uint8Array.from(pairs, (hex) => Number.parseInt(hex, 16))).text;
  });
}

function escapeMark(mark: string): string {
  return `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
}
