export function rounded(figure: number): string {
  return figure.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function duration(ms: number): string {
  return ms < 1 ? `${rounded(ms * 1000)} µs` : `${rounded(ms)} ms`;
}

export function printCells(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

/** After an empty line. Columns after those of text are aligned as figures. */
export function printTable(headings: string[], rows: string[][], textColumns = 1): void {
  console.log();
  printCells(...headings);
  printCells(...headings.map((_, column) => (column < textColumns ? "---" : "---:")));
  for (const row of rows) printCells(...row);
}
