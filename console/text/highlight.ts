// Colours JSON, and code in JavaScript or Python, by the line. It only guesses, so no colour is faint:
// code that it mistakes for a comment is still easy to read.

export type Language = "json" | "code";

export interface Token {
  kind?: string;
  text: string;
}

const longestColouredLine = 2000;

const quoted = String.raw`"(?:[^"\\]|\\.)*"`;
const anyQuoted = String.raw`${quoted}|'(?:[^'\\]|\\.)*'|\x60(?:[^\x60\\]|\\.)*\x60`;
const number = String.raw`(?<number>-?\b\d[\d_.]*(?:e[+-]?\d+)?n?\b|\b(?:true|false|null)\b)`;
const keywords = `and as async await break catch class const continue def elif else except finally for
  from function if import in lambda let new not of or raise return throw try var while with`;
const keyword = String.raw`(?<keyword>\b(?:${keywords.split(/\s+/).join("|")})\b)`;
const comment = String.raw`(?<comment>(?<!\S)(?://|# ).*)`;

const grammars: Record<Language, RegExp> = {
  json: new RegExp(`(?<key>${quoted}(?=:))|(?<string>${quoted})|${number}`, "g"),
  code: new RegExp(`(?<string>${anyQuoted})|${comment}|${keyword}|${number}`, "g"),
};

export function tokensOf(line: string, language: Language): Token[] {
  if (line.length > longestColouredLine) return [{ text: line }];
  const tokens: Token[] = [];
  let end = 0;
  for (const match of line.matchAll(grammars[language])) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, text]) => text !== undefined) ?? [];
    tokens.push({ text: line.slice(end, match.index) }, { kind, text: match[0] });
    end = match.index + match[0].length;
  }
  return [...tokens, { text: line.slice(end) }];
}
