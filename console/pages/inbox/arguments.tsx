import { useMemo } from "preact/hooks";
import type { Approval } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { Notice } from "../../components/notice.tsx";
import { JsonBlock } from "../../components/text-block.tsx";
import { hasHiddenCharacters } from "../../text/hidden-characters.ts";
import { toOneLineJson } from "../../text/json.ts";

/** Past this many, they are shown as one list, which folds. */
const mostShownApart = 8;

/** A call from outside a run has only `arguments`. */
export function argumentsOf(approval: Approval): unknown[] {
  return approval.args ?? ("arguments" in approval ? [approval.arguments] : []);
}

export function Arguments({ approval }: { approval: Approval }) {
  const args = argumentsOf(approval);
  const hidesCharacters = useMemo(
    () => hasHiddenCharacters(approval.tool + toOneLineJson(args)),
    [approval.id],
  );
  const apart = args.map((value, index) => (
    <>
      {args.length > 1 && <h4>Argument {index + 1}</h4>}
      <JsonBlock value={value} />
    </>
  ));
  return (
    <Card title="Arguments">
      {hidesCharacters && (
        <Notice tone="waiting" icon="alert">
          This call holds invisible or direction-changing characters. Each is shown by its code.
        </Notice>
      )}
      {args.length === 0 && <p class="muted padded">The tool is called with none.</p>}
      {args.length > mostShownApart ? <JsonBlock value={args} /> : apart}
    </Card>
  );
}
