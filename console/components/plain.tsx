import type { ComponentChildren } from "preact";
import { spellOutHidden, splitAtHidden } from "../text/hidden-characters.ts";

/** Beyond this, hidden characters are spelled out without an element each. */
const mostPieces = 400;

export function reveal(text: string, isBlock: boolean): ComponentChildren {
  const pieces = splitAtHidden(text, isBlock);
  if (pieces.length > mostPieces) return spellOutHidden(text, isBlock);
  return pieces.map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <mark class="hidden-character" title="A hidden character">
        {piece}
      </mark>
    ),
  );
}

/** One line of text that someone else wrote. It can hide nothing, and reorder nothing around it. */
export function Plain({ text, isCode }: { text: string; isCode?: boolean }) {
  return (
    <bdi dir="ltr" class={isCode ? "mono" : undefined}>
      {reveal(String(text), false)}
    </bdi>
  );
}
