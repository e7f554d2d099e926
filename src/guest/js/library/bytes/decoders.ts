import { fromCodeUnits } from "./code-units.ts";

export interface Decoded {
  /** Has U+FFFD in place of each malformed sequence. */
  text: string;
  malformed: boolean;
}

export interface Decoder {
  encoding: string;
  labels: string[];
  /** How many bytes at the end begin a character that later input may complete. */
  unfinished(bytes: Uint8Array): number;
  decode(bytes: Uint8Array): Decoded;
}

const REPLACEMENT = 0xfffd;

/** The length of the UTF-8 sequence that a byte starts, or 0 if it cannot start one. */
function sequenceLength(lead: number): number {
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  if (lead < 0xe0) return 2;
  return lead < 0xf0 ? 3 : 4;
}

/** How many bytes from `start` are a whole UTF-8 sequence or the beginning of one. */
function validPrefix(bytes: Uint8Array, start: number): number {
  const lead = bytes[start] as number;
  const length = sequenceLength(lead);
  // The second byte's range excludes overlong forms, surrogates and values above U+10FFFF.
  let lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  let highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  for (let offset = 1; offset < length; offset++) {
    const byte = bytes[start + offset];
    if (byte === undefined || byte < lowest || byte > highest) return offset;
    lowest = 0x80;
    highest = 0xbf;
  }
  return length;
}

function decodeMalformedUtf8(bytes: Uint8Array): string {
  const units = new Uint16Array(bytes.length);
  let count = 0;
  for (let start = 0; start < bytes.length; ) {
    const lead = bytes[start] as number;
    const length = validPrefix(bytes, start);
    let point = REPLACEMENT;
    if (length > 0 && length === sequenceLength(lead)) {
      point = lead & (0xff >> length);
      for (let offset = 1; offset < length; offset++) {
        point = (point << 6) | ((bytes[start + offset] as number) & 0x3f);
      }
    }
    if (point > 0xffff) {
      units[count++] = 0xd800 + ((point - 0x10000) >> 10);
      point = 0xdc00 + (point & 0x3ff);
    }
    units[count++] = point;
    start += Math.max(length, 1);
  }
  return fromCodeUnits(units.subarray(0, count));
}

export const utf8: Decoder = {
  encoding: "utf-8",
  labels: ["utf8", "unicode-1-1-utf-8"],
  unfinished(bytes) {
    for (let count = 1; count <= Math.min(3, bytes.length); count++) {
      const start = bytes.length - count;
      const needsMore = sequenceLength(bytes[start] as number) > count;
      if (needsMore && validPrefix(bytes, start) === count) return count;
    }
    return 0;
  },
  decode(bytes) {
    const text = native.decodeUtf8(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
    return { text: text ?? decodeMalformedUtf8(bytes), malformed: text === undefined };
  },
};

const utf16: Decoder = {
  encoding: "utf-16le",
  labels: ["utf-16", "ucs-2", "unicode"],
  unfinished(bytes) {
    const odd = bytes.length % 2;
    const endsInLeadSurrogate = ((bytes[bytes.length - odd - 1] ?? 0) & 0xfc) === 0xd8;
    return endsInLeadSurrogate ? odd + 2 : odd;
  },
  decode(bytes) {
    const whole = bytes.length - this.unfinished(bytes);
    const text = fromCodeUnits(new Uint16Array(bytes.slice(0, whole).buffer));
    const tail = whole < bytes.length ? "\ufffd" : "";
    return { text: text.toWellFormed() + tail, malformed: tail !== "" || !text.isWellFormed() };
  },
};

/** Bytes 0x80 to 0x9f, the only ones where windows-1252 differs from Unicode. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

const windows1252: Decoder = {
  encoding: "windows-1252",
  labels: ["latin1", "iso-8859-1", "ascii", "us-ascii", "cp1252"],
  unfinished: () => 0,
  decode(bytes) {
    const remap = (character: string) => WINDOWS_1252.charAt(character.charCodeAt(0) - 0x80);
    return { text: fromCodeUnits(bytes).replace(/[\x80-\x9f]/g, remap), malformed: false };
  },
};

export function findDecoder(label: string): Decoder | undefined {
  const name = label.trim().toLowerCase();
  const decoders = [utf8, utf16, windows1252];
  return decoders.find((decoder) => decoder.encoding === name || decoder.labels.includes(name));
}
