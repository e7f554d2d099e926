import type { ComponentChildren } from "preact";
import { Badge, type Look } from "./badge.tsx";
import { JsonLine } from "./code.tsx";
import { Plain } from "./plain.tsx";
import { Time } from "./time.tsx";

/** More than fits in a row, which ends in an ellipsis. */
export const rowCharacters = 160;

interface Props {
  title: string;
  look: Look;
  summary: string;
  isJson?: boolean;
  note?: ComponentChildren;
  at: string;
}

/** What a list shows of one item. All rows are equally tall. */
export function Row({ title, look, summary, isJson, note, at }: Props) {
  const glimpse = summary.slice(0, rowCharacters);
  return (
    <>
      <span class="row-line">
        <strong>
          <Plain text={title.slice(0, rowCharacters)} />
        </strong>
        <Badge look={look} />
      </span>
      <span class="row-line muted">
        {isJson ? <JsonLine json={glimpse} /> : <Plain text={glimpse} isCode />}
      </span>
      <span class="row-line muted small">
        <span>{note}</span>
        <Time at={at} />
      </span>
    </>
  );
}

/** Of a stored record that cannot be read, a list gives little more than its id and age. */
export function DamagedRow({ what, of }: { what: string; of: { id: string; createdAt: string } }) {
  return (
    <Row title={`Unreadable ${what}`} look={["Damaged", "bad"]} summary={of.id} at={of.createdAt} />
  );
}
