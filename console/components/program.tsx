import { useMemo, useState } from "preact/hooks";
import { count } from "../text/format.ts";
import { Code } from "./code.tsx";

const linesAround = 12;
const linesPerUnfolding = 2000;

/** As the guests count them, or the mark would be on the wrong line. */
function linesOf(source: string): string[] {
  const lines = source.split(/\r\n?|\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

interface Props {
  source: string;
  /** Lines from 1, each with what to say of it. */
  marks: Map<number, string>;
}

/** A program, folded around its first marked line. */
export function Program({ source, marks }: Props) {
  const lines = useMemo(() => linesOf(source), [source]);
  const [centre = linesAround] = marks.keys();
  const [reach, setReach] = useState(linesAround);
  const start = Math.max(centre - 1 - reach, 0);
  const end = Math.min(centre + reach, lines.length);
  const unfold = (hidden: number, where: string) =>
    hidden > 0 && (
      <button type="button" class="unfold" onClick={() => setReach(reach + linesPerUnfolding)}>
        Show more: {count(hidden, "line")} {where}
      </button>
    );
  return (
    <div class="program">
      {unfold(start, "above")}
      <ol start={start + 1}>
        {lines.slice(start, end).map((line, offset) => {
          const number = start + offset + 1;
          const mark = marks.get(number);
          return (
            <li key={number} aria-current={mark ? "step" : undefined}>
              <span class="line-number" aria-hidden="true">
                {number}
              </span>
              <code>
                <Code line={line} language="code" />
              </code>
              {mark && <span class="line-mark">{mark}</span>}
            </li>
          );
        })}
      </ol>
      {unfold(lines.length - end, "below")}
    </div>
  );
}
