// Decides between one line, one entry per line, and columns. The constants are the ones that
// reproduce Node's line breaks.

import type { Context } from "./context.ts";
import { displayWidth, padToWidth } from "./width.ts";

const SEPARATOR = ", ";
const LINE_MARGIN = 10;
const MAX_UNGROUPED_ENTRIES = 6;
const MAX_COLUMNS = 12;
/** A character cell is about this much taller than it is wide. */
const CELL_ASPECT = 2.5;

export interface Block {
  opening: string;
  entries: string[];
  closing: string;
  /** The list that the entries came from, if they may be set in columns. */
  elements: ArrayLike<unknown> | undefined;
  /** Blocks that hold several levels of nesting are never put on one line. */
  isShallow: boolean;
  /** Characters of the opening that do not count against the line length. */
  slack: number;
}

export function layOut(block: Block, context: Context): string {
  const { opening, entries, closing, elements } = block;
  const rows = elements && arrangeInColumns(entries, elements, context);
  if (rows === undefined && block.isShallow && fitsOnOneLine(block, context)) {
    return `${opening} ${entries.join(SEPARATOR)} ${closing}`;
  }
  const newline = `\n${" ".repeat(context.indent)}`;
  return `${opening}${newline}  ${(rows ?? entries).join(`,${newline}  `)}${newline}${closing}`;
}

function fitsOnOneLine({ opening, entries, slack }: Block, { limits, indent }: Context): boolean {
  let length = indent + opening.length - slack + LINE_MARGIN;
  for (const entry of entries) length += entry.length + SEPARATOR.length;
  if (length > limits.breakLength) return false;
  return ![opening, ...entries].some((text) => text.includes("\n"));
}

function arrangeInColumns(
  entries: string[],
  elements: ArrayLike<unknown>,
  context: Context,
): string[] | undefined {
  if (entries.length <= MAX_UNGROUPED_ENTRIES) return undefined;
  // The closing "... n more items" gets a line to itself.
  const cells = entries.length > context.limits.maxArrayLength ? entries.slice(0, -1) : entries;
  const widths = cells.map(displayWidth);
  const columns = countColumns(widths, entries.length, context);
  if (columns < 2) return undefined;

  const columnWidths = new Array<number>(columns).fill(0);
  widths.forEach((width, index) => {
    columnWidths[index % columns] = Math.max(columnWidths[index % columns] ?? 0, width);
  });
  const isNumeric = entries.every((_, index) => /^(number|bigint)$/.test(typeof elements[index]));

  const rows: string[] = [];
  for (let start = 0; start < cells.length; start += columns) {
    rows.push(formatRow(cells.slice(start, start + columns), columnWidths, isNumeric));
  }
  return [...rows, ...entries.slice(cells.length)];
}

function formatRow(cells: string[], widths: number[], isNumeric: boolean): string {
  const padded = cells.map((cell, column) => {
    const width = widths[column] ?? 0;
    const separator = column < cells.length - 1 ? SEPARATOR : "";
    if (isNumeric) return padToWidth(cell, width, "right") + separator;
    return separator ? padToWidth(cell + separator, width + separator.length, "left") : cell;
  });
  return padded.join("");
}

/** Aims for a square block, leaning wider when the entries are short or uneven. */
function countColumns(widths: number[], entryCount: number, { limits, indent }: Context): number {
  const widest = widths.reduce((most, width) => Math.max(most, width), 0);
  const total = widths.reduce((sum, width) => sum + width + SEPARATOR.length, 0);
  const pitch = widest + SEPARATOR.length;
  const room = limits.breakLength - indent;
  const oneEntryDominates = widest > 6 && total / pitch <= 5;
  if (pitch * 3 >= room || oneEntryDominates) return 1;

  const unevenness = Math.sqrt(pitch - total / entryCount);
  const cellWidth = Math.max(pitch - 3 - unevenness, 1);
  const square = Math.round(Math.sqrt(CELL_ASPECT * cellWidth * widths.length) / cellWidth);
  return Math.min(square, Math.floor(room / pitch), MAX_COLUMNS);
}
