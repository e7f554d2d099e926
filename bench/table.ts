export function rounded(figure: number): string {
  return figure.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function printCells(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}
