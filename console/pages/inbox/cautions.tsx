import type { Approval } from "../../api/types.ts";
import { Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { count } from "../../text/format.ts";

/** The bound parts of the arguments, if a yes covers calls that differ in the rest. */
function partsBound({ kind, bind, args, maxUses = 1 }: Approval): string[] | undefined {
  if (kind !== "approval" || !bind || maxUses === 1) return undefined;
  if (bind.includes("arguments") || (args && bind.includes("args"))) return undefined;
  return bind.filter((path) => /^(arguments|args)\b/.test(path));
}

/** What an answer would agree to, beyond what is on the page. */
export function Cautions({ approval, folded }: { approval: Approval; folded: number }) {
  const parts = partsBound(approval);
  const laterCalls = count((approval.maxUses ?? 1) - 1, "later call");
  return (
    <>
      {parts && (
        <Notice tone="waiting" icon="alert">
          A yes also covers up to {laterCalls} with <strong>other arguments</strong>.{" "}
          {parts.length === 0 ? (
            "None of them need stay the same."
          ) : (
            <>
              Only <Plain text={parts.join(", ")} isCode /> must stay the same.
            </>
          )}
        </Notice>
      )}
      {folded > 0 && (
        <Notice tone="waiting" icon="alert">
          You have not seen all of the arguments. Choose “Show all” above them.
        </Notice>
      )}
    </>
  );
}
