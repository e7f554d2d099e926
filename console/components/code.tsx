import { type Language, tokensOf } from "../text/highlight.ts";
import { reveal } from "./plain.tsx";

const rightToLeft = String.raw`\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}`;
const phrase = new RegExp(
  String.raw`((?!\p{M})[${rightToLeft}][${rightToLeft}\p{M} ]{0,2000})`,
  "u",
);
/** Beyond this, every character is laid out from left to right, which needs no element each. */
const mostPieces = 400;

/** Code that is not split into tokens. Its right-to-left phrases still cannot change places. */
export function Uncoloured({ text }: { text: string }) {
  const pieces = text.split(phrase, mostPieces + 1);
  if (pieces.length > mostPieces) return <bdo dir="ltr">{reveal(text, true)}</bdo>;
  const shown = pieces.map((piece, index) =>
    index % 2 === 0 ? reveal(piece, true) : <span class="token">{reveal(piece, true)}</span>,
  );
  return <>{shown}</>;
}

/** Each token is isolated, so right-to-left letters in a string cannot move the code around it. */
export function Code({ line, language }: { line: string; language: Language }) {
  const tokens = tokensOf(line, language).map(({ kind, text }) =>
    kind ? <span class={`token ${kind}`}>{reveal(text, true)}</span> : <Uncoloured text={text} />,
  );
  return <>{tokens}</>;
}

/** JSON on one line, or its beginning. */
export function JsonLine({ json }: { json: string }) {
  return (
    <code class="json-line">
      <Code line={json} language="json" />
    </code>
  );
}
