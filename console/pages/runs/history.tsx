import { useEffect } from "preact/hooks";
import type { Run } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Program } from "../../components/program.tsx";
import { TextBlock } from "../../components/text-block.tsx";
import { Timeline } from "../../components/timeline.tsx";
import { useTimeline } from "../../hooks/use-timeline.ts";

const whileRunningMs = 2000;

export function RunHistory({ run, isOver }: { run: Run; isOver: boolean }) {
  const everyMs = run.status === "running" ? whileRunningMs : undefined;
  const resource = useTimeline({ runId: run.id }, everyMs);
  useEffect(resource.reload, [run.status, run.updatedAt]);
  const waitingLines = (run.interruptions ?? []).flatMap(({ line }) => line ?? []);
  const marks = new Map(waitingLines.map((line) => [line, "Waiting here"]));
  const source = resource.data?.source;
  return (
    <>
      <Card title="Timeline">
        <Loaded resource={resource} what="timeline">
          {(history) => <Timeline history={history} isOver={isOver} />}
        </Loaded>
      </Card>
      {source !== undefined && (
        <Card title="Program">
          <Program source={source} marks={marks} />
        </Card>
      )}
    </>
  );
}

/** All that an agent token may see of a run's course. */
export function ConsoleOutput({ run }: { run: Run }) {
  const lines = (run.console ?? []).map(({ text }) => text);
  return (
    <>
      {lines.length > 0 && (
        <Card title="Console output">
          <TextBlock text={lines.join("\n")} />
        </Card>
      )}
      <Notice tone="neutral">The timeline is for approver and admin tokens.</Notice>
    </>
  );
}
