import type { ComponentChildren } from "preact";
import { linkTo } from "../location.ts";
import { Heading } from "./heading.tsx";
import { Icon } from "./icon.tsx";

interface Props {
  page: string;
  title: string;
  /** Beside the title. */
  controls: ComponentChildren;
  list: ComponentChildren;
  /** Of the open item. A narrow screen shows either that or the list. */
  openId?: string;
  children: ComponentChildren;
}

/** A list, and beside it the item that is open. */
export function Split({ page, title, controls, list, openId, children }: Props) {
  return (
    <div class={openId ? "split is-open" : "split"}>
      <div class="list-pane">
        <header>
          <Heading level={1}>{title}</Heading>
          {controls}
        </header>
        {list}
      </div>
      <div class="detail-pane" key={openId}>
        <h1 class="back">
          <a href={linkTo(page)}>
            <Icon name="back" /> {title}
          </a>
        </h1>
        {children}
      </div>
    </div>
  );
}
