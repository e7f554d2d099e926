// Characters that show as nothing, pass for a space, or reorder their neighbours. With them, text
// can say one thing to a program and another to the person who approves it.

const hidden = String.raw`[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc\u{1d159}]`;
// More than a few marks on one letter pile up, and paint over the lines around them.
const pile = String.raw`\p{M}{5,64}`;
// A run is bounded, so that no input can exhaust the matcher's stack.
const inLine = new RegExp(`(${pile}|(?:(?! )${hidden}){1,64})`, "u");
const inBlock = new RegExp(String.raw`(${pile}|(?:(?![ \t\n]|\r\n)${hidden}){1,64})`, "u");

export function hasHiddenCharacters(block: string): boolean {
  return inBlock.test(block);
}

/** Such as "U+202E". */
function codePointsOf(run: string): string {
  const hex = (character: string) => character.codePointAt(0)?.toString(16).toUpperCase() ?? "";
  return Array.from(run, (character) => `U+${hex(character).padStart(4, "0")}`).join(" ");
}

/**
 * Pieces of plain text at the even places, and between them the names of hidden characters. Only in
 * a block are tabs and line ends plain.
 */
export function splitAtHidden(text: string, isBlock: boolean): string[] {
  const pieces = text.split(isBlock ? inBlock : inLine);
  return pieces.map((piece, index) => (index % 2 === 0 ? piece : codePointsOf(piece)));
}

/** For where there can be no markup. */
export function spellOutHidden(text: string, isBlock = false): string {
  const pieces = splitAtHidden(text, isBlock);
  return pieces.map((piece, index) => (index % 2 === 0 ? piece : `[${piece}]`)).join("");
}
