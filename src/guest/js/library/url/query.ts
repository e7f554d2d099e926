import { percentDecode, percentEncode } from "./percent.ts";
import { cut } from "./record.ts";

export type Pair = [name: string, value: string];

/** The pairs of a query, which a URL shares with its `searchParams`. */
export class Query {
  pairs: Pair[];
  /** Set when the pairs change, so that many changes cost the URL one rewrite of its query. */
  isEdited = false;

  constructor(pairs: Pair[]) {
    this.pairs = pairs;
  }
}

export function parsePairs(query: string): Pair[] {
  const decode = (text: string) => percentDecode(text.replaceAll("+", " "));
  const fields = query.split("&").filter((field) => field !== "");
  return fields.map((field) => {
    const [name, value] = cut(field, "=");
    return [decode(name), decode(value ?? "")];
  });
}

export function serializePairs(pairs: Pair[]): string {
  const encode = (text: string) => percentEncode(text, "form").replaceAll("%20", "+");
  return pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
}
