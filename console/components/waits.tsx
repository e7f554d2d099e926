import type { Interruption } from "../api/types.ts";
import { linkTo } from "../location.ts";
import { Notice } from "./notice.tsx";
import { Plain } from "./plain.tsx";

/** By the interruption's own kind, since a host function can write any payload. */
const needsOfInbox: Record<string, string> = {
  approval: "waits for approval.",
  unknownOutcome: "waits for a person to say whether it happened.",
};

/** What a run or an execution is waiting for. */
export function Waits({ interruptions = [] }: { interruptions?: Interruption[] }) {
  const notices = interruptions.map(({ id, kind, hostFunctionName, payload }) => (
    <Notice key={id} tone="waiting">
      <Plain text={hostFunctionName} isCode /> {needsOfInbox[kind] ?? "waits for its client."}{" "}
      {needsOfInbox[kind] && <a href={linkTo("inbox", payload?.approvalId)}>Open in the inbox</a>}
    </Notice>
  ));
  return <>{notices}</>;
}
