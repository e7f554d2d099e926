import { kindOf } from "../shared/kinds.ts";
import { isObject } from "../shared/objects.ts";
import { displayWidth, padToWidth } from "./width.ts";

/** A heading and its cells by row. A row that lacks the column leaves a hole. */
type Column = [heading: string, cells: string[]];

export function formatTable(data: object, wanted: unknown[] | undefined): string {
  const kind = kindOf(data);
  if (kind !== "Map" && kind !== "Set") return draw(recordColumns(data, wanted));

  const collection = data as Map<unknown, unknown>;
  const values = Array.from(collection.values(), formatCell);
  const columns: Column[] = [["(iteration index)", Object.keys(values)]];
  if (kind === "Map") columns.push(["Key", Array.from(collection.keys(), formatCell)]);
  return draw([...columns, ["Values", values]]);
}

function recordColumns(data: object, wanted: unknown[] | undefined): Column[] {
  const rowKeys = Object.keys(data);
  // An object rather than a Map, so that numeric headings come first and in order.
  const fields: Record<string, string[]> = Object.create(null);
  const primitives: string[] = [];
  rowKeys.forEach((rowKey, index) => {
    const row: unknown = Reflect.get(data, rowKey);
    if (!isObject(row) && wanted === undefined) {
      primitives[index] = formatCell(row);
      return;
    }
    for (const key of wanted?.map(String) ?? Object.keys(row as object)) {
      fields[key] ??= [];
      if (isObject(row) && Object.hasOwn(row, key)) {
        fields[key][index] = formatCell(Reflect.get(row, key));
      }
    }
  });
  const columns: Column[] = [["(index)", rowKeys], ...Object.entries(fields)];
  return primitives.length > 0 ? [...columns, ["Values", primitives]] : columns;
}

function formatCell(value: unknown): string {
  const isRecord = typeof value === "object" && value !== null && !isList(value);
  const depth = isRecord && Object.keys(value).length > 2 ? -1 : 0;
  return native.load("inspect").inspect(value, { depth, maxArrayLength: 3, breakLength: Infinity });
}

function isList(value: object): boolean {
  return Array.isArray(value) || kindOf(value) === "TypedArray";
}

function draw(columns: Column[]): string {
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((widest, cell) => Math.max(widest, displayWidth(cell)), displayWidth(heading)),
  );
  const bars = widths.map((width) => "─".repeat(width + 2));
  const line = (texts: string[]) => {
    const padded = texts.map((text, column) => padToWidth(text, widths[column] ?? 0, "left"));
    return `│ ${padded.join(" │ ")} │`;
  };
  const rowLabels = columns[0]?.[1] ?? [];
  return [
    `┌${bars.join("┬")}┐`,
    line(columns.map(([heading]) => heading)),
    `├${bars.join("┼")}┤`,
    ...rowLabels.map((_, row) => line(columns.map(([, cells]) => cells[row] ?? ""))),
    `└${bars.join("┴")}┘`,
  ].join("\n");
}
