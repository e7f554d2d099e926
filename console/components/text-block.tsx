import { useMemo, useState } from "preact/hooks";
import { count } from "../text/format.ts";
import type { Language } from "../text/highlight.ts";
import { toIndentedJson } from "../text/json.ts";
import { Code } from "./code.tsx";
import { reveal } from "./plain.tsx";

const firstLines = 60;
const firstCharacters = 6000;
const mostColouredCharacters = 100_000;

function beginningOf(text: string): string {
  const lines = text.slice(0, firstCharacters).split("\n").slice(0, firstLines);
  // Half a surrogate pair would be shown as a hidden character.
  return lines.join("\n").replace(/[\ud800-\udbff]$/, "");
}

interface Props {
  text: string;
  language?: Language;
  tone?: "bad";
}

/** Text that someone else wrote. A long one is folded, and says by how much. */
export function TextBlock({ text, language, tone }: Props) {
  const [isWhole, setIsWhole] = useState(false);
  const shown = isWhole ? text : beginningOf(text);
  const content = useMemo(() => {
    if (!language || shown.length > mostColouredCharacters) return reveal(shown, true);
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
