import { type Context, plural } from "./context.ts";

const SHORT_ESCAPES: Record<string, string> = {
  "\b": "\\b",
  "\t": "\\t",
  "\n": "\\n",
  "\f": "\\f",
  "\r": "\\r",
  "\\": "\\\\",
};

/** Control characters, lone surrogates and the backslash. */
const NEEDS_ESCAPE = /[\p{Cc}\p{Cs}\\]/gu;

/** Strings up to this length stay on one line wherever they are. */
const SHORT_STRING = 16;

export function formatPrimitive(value: unknown, context: Context): string {
  if (typeof value === "string") return formatString(value, context);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

export function formatKey(key: string | symbol): string {
  if (typeof key === "symbol") return escapeText(key.toString());
  if (key === "__proto__") return "['__proto__']";
  return /^[a-zA-Z_]\w*$/.test(key) ? key : quote(key);
}

function formatString(whole: string, { limits, indent }: Context): string {
  const text = whole.slice(0, limits.maxStringLength);
  const omitted = whole.length - text.length;
  const trailer = omitted > 0 ? `... ${plural(omitted, "more character")}` : "";
  const fits = text.length <= Math.max(SHORT_STRING, limits.breakLength - indent - 4);
  const lines = fits ? [text] : text.split(/(?<=\n)/);
  return lines.map(quote).join(` +\n${" ".repeat(indent + 2)}`) + trailer;
}

/** Picks a quotation mark that the text does not contain, if there is one. */
function quote(text: string): string {
  const escaped = escapeText(text);
  if (!text.includes("'")) return `'${escaped}'`;
  if (!text.includes('"')) return `"${escaped}"`;
  if (!text.includes("`") && !text.includes("${")) return `\`${escaped}\``;
  return `'${escaped.replaceAll("'", "\\'")}'`;
}

function escapeText(text: string): string {
  return text.replace(NEEDS_ESCAPE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    if (hex.length > 2) return `\\u${hex}`;
    return SHORT_ESCAPES[character] ?? `\\x${hex.toUpperCase().padStart(2, "0")}`;
  });
}
