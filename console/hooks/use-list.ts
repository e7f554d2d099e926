import { withQuery } from "../api/client.ts";
import { readPages } from "../api/pages.ts";
import type { Page } from "../api/types.ts";
import { type Freshness, type Resource, useResource } from "./use-resource.ts";

const pageSize = 50;
const maxPages = 20;

export interface List<Item> extends Resource<Page<Item>> {
  loadMore: () => void;
}

/** A list that grows by a page on request. `keep` filters it where the server cannot. */
export function useList<Item>(
  path: string,
  freshness?: Freshness,
  keep?: (item: Item) => boolean,
): List<Item> {
  const read = (atLeast: number, pageToken?: string) =>
    readPages<Item>(withQuery(path, { pageSize }), { atLeast, maxPages, pageToken, keep });
  const list = useResource<Page<Item>>(
    path,
    (shown) => read(Math.max(shown?.items.length ?? 0, pageSize)),
    freshness,
  );
  const loadMore = () =>
    list.update(async (shown = { items: [] }) => {
      if (!shown.nextPageToken) return shown;
      const more = await read(pageSize, shown.nextPageToken);
      return { ...more, items: [...shown.items, ...more.items] };
    });
  return { ...list, loadMore };
}
