// The core has these too. They are here for the systems on which it is absent.

const LONGEST_COMPARED = 128;
const LEFT_OUT = 1;
const WRONG = 4;

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** One that is not followed by the rest of a printed object or table. */
const FORGING_NEWLINE = /\n(?! {2}|[}\]│├└])/g;

/** Edit distance, in which letters left out cost least: `memory` means `memoryLimitBytes`. */
function distance(typed: string, meant: string): number {
  let row = Array.from({ length: meant.length + 1 }, (_, at) => at * LEFT_OUT);
  for (const letter of typed) {
    let [diagonal = 0, ...above] = row;
    let left = diagonal + WRONG;
    row = [left];
    for (const [at, cost] of above.entries()) {
      const replaced = diagonal + (letter === meant[at] ? 0 : WRONG);
      left = Math.min(replaced, cost + WRONG, left + LEFT_OUT);
      row.push(left);
      diagonal = cost;
    }
  }
  return row.at(-1) ?? 0;
}

export function nearestWord(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, LONGEST_COMPARED).toLowerCase();
  const distances = candidates.map((candidate) => distance(typed, candidate.toLowerCase()));
  return candidates[distances.indexOf(Math.min(...distances))];
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text that can neither drive a terminal nor forge a line of a log. */
export function printable(text: string): string {
  return text.toWellFormed().replace(CONTROL, escaped).replace(FORGING_NEWLINE, escaped);
}
