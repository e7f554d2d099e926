import type { List } from "../hooks/use-list.ts";
import { ErrorNotice } from "./notice.tsx";

/** The foot of a list: its next page, and why it could not be read. */
export function MoreButton<Item>({ list, label }: { list: List<Item>; label: string }) {
  if (!list.data || !(list.data.nextPageToken || list.error)) return null;
  return (
    <div class="stack padded">
      {list.data.nextPageToken && (
        <button type="button" onClick={list.loadMore}>
          {label}
        </button>
      )}
      <ErrorNotice error={list.error} />
    </div>
  );
}
