import { get, withQuery } from "./client.ts";
import type { Page } from "./types.ts";

export interface Reading<Item> {
  /** It stops once it has this many, or has read `maxPages`. */
  atLeast: number;
  maxPages: number;
  pageToken?: string;
  keep?: (item: Item) => boolean;
}

/** Joins pages of a list. A page may be short, or even empty, without being the last. */
export async function readPages<Item, Whole extends Page<Item> = Page<Item>>(
  path: string,
  { atLeast, maxPages, pageToken, keep = () => true }: Reading<Item>,
): Promise<Whole> {
  const first = await get<Whole>(withQuery(path, { pageToken }));
  const items = first.items.filter(keep);
  let { nextPageToken } = first;
  for (let pages = 1; nextPageToken && items.length < atLeast && pages < maxPages; pages++) {
    const page = await get<Whole>(withQuery(path, { pageToken: nextPageToken }));
    items.push(...page.items.filter(keep));
    nextPageToken = page.nextPageToken;
  }
  return { ...first, items, nextPageToken };
}
