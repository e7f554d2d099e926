import { useMemo, useState } from "preact/hooks";
import { count } from "../text/format.ts";
import type { Language } from "../text/highlight.ts";
import { toIndentedJson } from "../text/json.ts";
import { Code, Uncoloured } from "./code.tsx";
import { reveal } from "./plain.tsx";

const firstLines = 60;
const firstCharacters = 6000;
const mostColouredCharacters = 100_000;

export type Unfolding = [isWhole: boolean, setIsWhole: (isWhole: boolean) => void];

function beginningOf(text: string): string {
  const lines = text.slice(0, firstCharacters).split("\n").slice(0, firstLines);
  // Half a surrogate pair would be shown as a hidden character.
  return lines.join("\n").replace(/[\ud800-\udbff]$/, "");
}

/** How many of its characters a TextBlock folds away. */
export function foldedLength(text: string): number {
  return text.length - beginningOf(text).length;
}

interface Props {
  text: string;
  language?: Language;
  tone?: "bad";
  /** For an owner that must know whether it is folded. */
  unfolding?: Unfolding;
}

/** Text that someone else wrote. A long one is folded, and says by how much. */
export function TextBlock({ text, language, tone, unfolding }: Props) {
  const own = useState(false);
  const [isWhole, setIsWhole] = unfolding ?? own;
  const shown = isWhole ? text : beginningOf(text);
  const content = useMemo(() => {
    if (!language) return reveal(shown, true);
    if (shown.length > mostColouredCharacters) return <Uncoloured text={shown} />;
    return shown.split(/(?<=\n)/).map((line) => <Code line={line} language={language} />);
  }, [shown, language]);
  return (
    <div class={`text-block ${tone ?? ""}`}>
      <pre>{content}</pre>
      {shown.length < text.length && (
        <button type="button" class="unfold" onClick={() => setIsWhole(true)}>
          Show the other {count(text.length - shown.length, "character")}
        </button>
      )}
    </div>
  );
}

export function JsonBlock({ value }: { value: unknown }) {
  const text = useMemo(() => toIndentedJson(value), [value]);
  return <TextBlock text={text} language="json" />;
}
