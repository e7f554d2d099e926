import { useState } from "preact/hooks";
import type { AuditEntry } from "../../api/types.ts";
import { Badge, type Tone } from "../../components/badge.tsx";
import { Plain } from "../../components/plain.tsx";
import { JsonBlock } from "../../components/text-block.tsx";
import { linkTo } from "../../location.ts";
import { dateAndTime } from "../../text/format.ts";
import { spellOutHidden } from "../../text/hidden-characters.ts";

export const toneByType: Record<string, Tone> = {
  "action.*": "neutral",
  "approval.*": "neutral",
  "run.*": "neutral",
  "action.allowed": "good",
  "action.denied": "bad",
  "action.approval_required": "waiting",
  "action.completed": "neutral",
  "action.failed": "bad",
  "action.outcome_unknown": "bad",
  "approval.requested": "waiting",
  "approval.approved": "good",
  "approval.denied": "bad",
  "approval.resolved": "busy",
  "approval.expired": "neutral",
  "run.finished": "neutral",
  "run.cancelled": "neutral",
  "run.recovered": "busy",
  "token.created": "neutral",
  "token.revoked": "neutral",
};

export function EntryRow({ entry }: { entry: AuditEntry }) {
  const [isOpen, setIsOpen] = useState(false);
  const { sequence, type, timestamp, runId, approvalId } = entry;
  const tool = [entry.serverId, entry.toolName].filter(Boolean).join(".");
  return (
    <details class="entry" onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <span class="muted mono">{sequence}</span>
        <Badge look={[spellOutHidden(type), toneByType[type] ?? "neutral"]} />
        <Plain text={tool || (entry.tokenId ?? runId ?? "")} isCode />
        <Plain text={entry.approverId ?? entry.principalId ?? ""} />
        <time class="muted small" dateTime={timestamp}>
          {timestamp && dateAndTime(timestamp)}
        </time>
      </summary>
      {isOpen && <JsonBlock value={entry} />}
      {(runId || approvalId) && (
        <p class="toolbar padded">
          {runId && <a href={linkTo("runs", runId)}>Open the run</a>}
          {approvalId && <a href={linkTo("inbox", approvalId)}>Open in the inbox</a>}
        </p>
      )}
    </details>
  );
}
