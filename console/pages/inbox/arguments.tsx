import { useMemo, useState } from "preact/hooks";
import type { Approval } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { Notice } from "../../components/notice.tsx";
import { foldedLength, TextBlock, type Unfolding } from "../../components/text-block.tsx";
import { count } from "../../text/format.ts";
import { hasHiddenCharacters } from "../../text/hidden-characters.ts";
import { toIndentedJson } from "../../text/json.ts";

/** Past this many, they are shown as one list, which folds. */
const mostShownApart = 8;

/** A call from outside a run has only `arguments`. */
export function argumentsOf(approval: Approval): unknown[] {
  return approval.args ?? ("arguments" in approval ? [approval.arguments] : []);
}

export interface ShownArguments {
  texts: string[];
  /** How many characters are out of sight. */
  folded: number;
  hidesCharacters: boolean;
  unfolding: Unfolding;
}

export function useShownArguments(approval: Approval): ShownArguments {
  const unfolding = useState(false);
  const [isWhole] = unfolding;
  const shown = useMemo(() => {
    const args = argumentsOf(approval);
    const texts = (args.length > mostShownApart ? [args] : args).map(toIndentedJson);
    const folded = texts.reduce((sum, text) => sum + foldedLength(text), 0);
    return { texts, folded, hidesCharacters: [approval.tool, ...texts].some(hasHiddenCharacters) };
  }, [approval.id]);
  return { ...shown, folded: isWhole ? 0 : shown.folded, unfolding };
}

export function Arguments({ texts, folded, hidesCharacters, unfolding }: ShownArguments) {
  const [, setIsWhole] = unfolding;
  return (
    <Card title="Arguments">
      {folded > 0 && (
        <Notice tone="waiting" icon="alert">
          <p>This is only the beginning: {count(folded, "character")} are folded away.</p>
          <button type="button" onClick={() => setIsWhole(true)}>
            Show all
          </button>
        </Notice>
      )}
      {hidesCharacters && (
        <Notice tone="waiting" icon="alert">
          This call holds invisible or direction-changing characters, or piled-up accents. Each is
          shown by its code.
        </Notice>
      )}
      {texts.length === 0 && <p class="muted padded">The tool is called with none.</p>}
      {texts.map((text, index) => (
        <>
          {texts.length > 1 && <h4>Argument {index + 1}</h4>}
          <TextBlock text={text} language="json" unfolding={unfolding} />
        </>
      ))}
    </Card>
  );
}
