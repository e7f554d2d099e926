import type { ComponentChildren } from "preact";
import { Badge, type Look } from "./badge.tsx";
import { Plain } from "./plain.tsx";
import { Time } from "./time.tsx";

/** More than fits in a row, which ends in an ellipsis. */
export const rowCharacters = 160;

interface Props {
  title: string;
  look: Look;
  summary: string;
  note?: ComponentChildren;
  at: string;
}

/** What a list shows of one item. All rows are equally tall. */
export function Row({ title, look, summary, note, at }: Props) {
  return (
    <>
      <span class="row-line">
        <strong>
          <Plain text={title.slice(0, rowCharacters)} />
        </strong>
        <Badge look={look} />
      </span>
      <span class="row-line muted">
        <Plain text={summary.slice(0, rowCharacters)} isCode />
      </span>
      <span class="row-line muted small">
        <span>{note}</span>
        <Time at={at} />
      </span>
    </>
  );
}
