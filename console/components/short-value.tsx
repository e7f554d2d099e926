import { useMemo } from "preact/hooks";
import { toOneLineJson } from "../text/json.ts";
import { Code } from "./code.tsx";
import { JsonBlock, TextBlock } from "./text-block.tsx";

const mostCharacters = 140;

interface Props {
  label: string;
  value: unknown;
  /** The server has sent only the beginning of its JSON, as a string. */
  isTruncated?: boolean;
}

/** A value on one line, which opens to show the whole if it is long. */
export function ShortValue({ label, value, isTruncated }: Props) {
  const isCut = isTruncated && typeof value === "string";
  const line = useMemo(() => (isCut ? value : toOneLineJson(value)), [value]);
  const start = (
    <code>
      <Code line={line.slice(0, mostCharacters)} language="json" />
    </code>
  );
  return (
    <div class="said">
      <span>{label}</span>
      {line.length <= mostCharacters && !isTruncated ? (
        start
      ) : (
        <details>
          <summary>{start}…</summary>
          {isCut ? <TextBlock text={value} /> : <JsonBlock value={value} />}
          {isTruncated && <p class="muted small">The server has shortened this value.</p>}
        </details>
      )}
    </div>
  );
}
