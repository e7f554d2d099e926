// A live list whose rows stay where they are while someone is pointing at them or moving through
// them by keyboard. Meanwhile, new items are counted, and items that have left are dimmed.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { List } from "../hooks/use-list.ts";
import { linkTo } from "../location.ts";
import { Loaded } from "./loaded.tsx";
import { MoreButton } from "./more-button.tsx";

interface Props<Item> {
  page: string;
  list: List<Item>;
  openId?: string;
  row: (item: Item, hasLeft: boolean) => ComponentChildren;
  empty: ComponentChildren;
}

/** The rows as they stood, brought up to date, and then any that belong below them. */
function heldRows<Item extends { id: string }>(before: Item[], now: Item[]): Item[] {
  const current = new Map(now.map((item) => [item.id, item]));
  const shown = new Set(before.map(({ id }) => id));
  const older = now.slice(now.findLastIndex(({ id }) => shown.has(id)) + 1);
  return [...before.map((item) => current.get(item.id) ?? item), ...older];
}

function moveByArrow(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("li");
  const neighbours = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling };
  const link = neighbours[event.key as keyof typeof neighbours]?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus();
}

export function SteadyList<Item extends { id: string }>(props: Props<Item>) {
  const { page, list, openId, row, empty } = props;
  const [isPointedAt, setIsPointedAt] = useState(false);
  const [hasFocus, setHasFocus] = useState(false);
  const shown = useRef<Item[]>([]);
  const items = list.data?.items ?? [];
  const rows = isPointedAt || hasFocus ? heldRows(shown.current, items) : items;
  shown.current = rows;
  const present = new Set(items.map(({ id }) => id));
  // The last rows may only have been pushed onto the next page.
  const known = list.data?.nextPageToken
    ? rows.findLastIndex(({ id }) => present.has(id))
    : rows.length;
  const left = new Set(rows.slice(0, known).filter(({ id }) => !present.has(id)));
  const arrivals = items.length - rows.filter(({ id }) => present.has(id)).length;

  // On a narrow screen the open item has hidden itself, and the focus with it.
  const element = useRef<HTMLUListElement>(null);
  const lastOpened = useRef<HTMLElement | null | undefined>(null);
  useLayoutEffect(() => {
    if (!openId && document.activeElement === document.body) lastOpened.current?.focus();
    lastOpened.current = element.current?.querySelector<HTMLElement>("[aria-current]");
  }, [openId]);

  return (
    <div class="rows">
      <p class="arrivals" role="status">
        {arrivals > 0 && <span>{arrivals} new</span>}
      </p>
      <Loaded resource={list} what="list">
        {() => rows.length === 0 && empty}
      </Loaded>
      <ul
        ref={element}
        onPointerEnter={() => setIsPointedAt(true)}
        onPointerLeave={() => setIsPointedAt(false)}
        onFocusIn={({ target }) => setHasFocus((target as Element).matches(":focus-visible"))}
        onFocusOut={() => setHasFocus(false)}
        onKeyDown={moveByArrow}
      >
        {rows.map((item) => (
          <li key={item.id} class={left.has(item) ? "has-left" : undefined}>
            <a href={linkTo(page, item.id)} aria-current={item.id === openId ? "true" : undefined}>
              {row(item, left.has(item))}
            </a>
          </li>
        ))}
      </ul>
      <MoreButton list={list} label="Show older" />
    </div>
  );
}
