// The patterns are compiled on first use, since most output is ASCII.
let patterns: { zero: RegExp; wide: RegExp } | undefined;

const WIDE_RANGES = [
  "\\p{Emoji_Presentation}",
  "\\u1100-\\u115f", // Hangul Jamo
  "\\u2e80-\\u303e\\u3041-\\ua4cf", // CJK symbols, kana and ideographs
  "\\uac00-\\ud7a3", // Hangul syllables
  "\\uf900-\\ufaff\\ufe30-\\ufe6b", // Compatibility forms
  "\\uff01-\\uff60\\uffe0-\\uffe6", // Full-width forms
  "\\u{20000}-\\u{3fffd}", // Rare ideographs
];

/** The number of terminal columns that a text occupies. */
export function displayWidth(text: string): number {
  if (!/[^ -~]/.test(text)) return text.length;
  patterns ??= {
    zero: /[\p{Cc}\p{Cf}\p{Me}\p{Mn}]/u,
    wide: new RegExp(`[${WIDE_RANGES.join("")}]`, "u"),
  };
  let width = 0;
  for (const character of text.normalize("NFC")) {
    if (!patterns.zero.test(character)) width += patterns.wide.test(character) ? 2 : 1;
  }
  return width;
}

export function padToWidth(text: string, width: number, align: "left" | "right"): string {
  const padding = " ".repeat(Math.max(0, width - displayWidth(text)));
  return align === "left" ? text + padding : padding + text;
}
