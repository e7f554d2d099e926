import type { Approval, CallItem } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { ErrorNotice } from "../../components/notice.tsx";
import { Program } from "../../components/program.tsx";
import { Timeline } from "../../components/timeline.tsx";
import { type History, useTimeline } from "../../hooks/use-timeline.ts";

/** The program's other branches go on, and no event tells of their calls. */
const whileWaitingMs = 10_000;

function callOf({ items }: History, { id, actionId }: Approval): CallItem | undefined {
  const decision = items.find((item) => item.type === "decision" && item.approvalId === id);
  const number = decision && "call" in decision ? decision.call : undefined;
  const calls = items.filter((item) => item.type === "call");
  return calls.find(({ call, idempotencyKey }) => call === number || idempotencyKey === actionId);
}

function Absent({ why }: { why: string }) {
  return (
    <Card title="Program">
      <p class="muted padded">{why}</p>
    </Card>
  );
}

interface Props {
  approval: Approval;
  isRunOver: boolean;
}

function ProgramAndCalls({ approval, isRunOver }: Props) {
  const isPending = approval.status === "pending";
  const { data: history, error } = useTimeline(approval, isPending ? whileWaitingMs : undefined);
  const call = history && callOf(history, approval);
  // A sandbox's timeline is of whichever execution is in progress now.
  if (!approval.runId && !call && (history || !isPending)) {
    return <Absent why="A sandbox keeps its code and calls only while the execution lasts." />;
  }
  if (!history) return <ErrorNotice error={error} />;
  const waits = isPending && !isRunOver;
  const marks = new Map(call?.line ? [[call.line, waits ? "Waiting here" : "This call"]] : []);
  return (
    <>
      {history.source === undefined ? (
        <Absent why="The program's source was not kept." />
      ) : (
        <Card title="Program">
          <Program source={history.source} marks={marks} />
        </Card>
      )}
      <Card title="Calls so far">
        <Timeline history={history} isOver={isRunOver || approval.status === "cancelled"} />
      </Card>
    </>
  );
}

/** The program behind a call, and what it has done. */
export function Background({ approval, isRunOver }: Props) {
  return (
    <div class="stack">
      {approval.runId || approval.sandboxId ? (
        <ProgramAndCalls approval={approval} isRunOver={isRunOver} />
      ) : (
        <Absent why="There is none. An application or an MCP client made this call directly." />
      )}
    </div>
  );
}
