import { type Language, tokensOf } from "../text/highlight.ts";
import { reveal } from "./plain.tsx";

/** Each token is isolated, so right-to-left letters in a string cannot move the code around it. */
export function Code({ line, language }: { line: string; language: Language }) {
  const tokens = tokensOf(line, language).map(({ kind, text }) =>
    kind ? <span class={`token ${kind}`}>{reveal(text, true)}</span> : reveal(text, true),
  );
  return <>{tokens}</>;
}
