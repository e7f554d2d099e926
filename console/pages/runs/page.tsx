import { withQuery } from "../../api/client.ts";
import type { Run } from "../../api/types.ts";
import { lookOfRun, runLooks } from "../../components/badge.tsx";
import { Empty } from "../../components/empty.tsx";
import { Reach } from "../../components/reach.tsx";
import { DamagedRow, Row, rowCharacters } from "../../components/row.tsx";
import { Split } from "../../components/split.tsx";
import { SteadyList } from "../../components/steady-list.tsx";
import { useDraft } from "../../hooks/use-draft.ts";
import { useList } from "../../hooks/use-list.ts";
import { toOneLineJson } from "../../text/json.ts";
import { RunDetail, titleOf, usageOf } from "./detail.tsx";

/** No event tells of a run's start. */
const freshness = { on: () => true, everyMs: 5000 };

function summaryOf({ status, interruptions = [], error, value }: Run): string {
  if (error) return error.message;
  if (value !== undefined) return toOneLineJson(value, rowCharacters);
  if (status === "completed") return "No result";
  return interruptions.map(({ hostFunctionName }) => hostFunctionName).join(", ");
}

function row(run: Run) {
  if (run.damaged) return <DamagedRow what="run" of={run} />;
  const [title, summary, note] = [titleOf(run), summaryOf(run), usageOf(run)];
  return (
    <Row
      title={title}
      look={lookOfRun(run)}
      summary={summary}
      isJson={!run.error && run.value !== undefined}
      note={note}
      at={run.createdAt}
    />
  );
}

export function RunsPage({ id }: { id?: string }) {
  const [status, setStatus] = useDraft("run status", "all");
  const runs = useList<Run>(withQuery("runs", { status }), freshness);
  const controls = (
    <select
      aria-label="Status"
      value={status}
      onChange={(event) => setStatus(event.currentTarget.value)}
    >
      <option value="all">All statuses</option>
      {Object.entries(runLooks).map(([value, [label]]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
  const empty =
    status === "all" ? (
      <Empty icon="runs" title="No runs yet">
        Start one with <code>POST /v1/runs</code>, or with <code>mantlet run FILE</code> beside the
        server's configuration. <Reach things="runs" />
      </Empty>
    ) : (
      <Empty icon="search" title="No run has this status">
        Choose another, or all of them.
      </Empty>
    );
  const list = (
    <SteadyList key={status} page="runs" list={runs} openId={id} row={row} empty={empty} />
  );
  return (
    <Split page="runs" title="Runs" controls={controls} list={list} openId={id}>
      {id ? (
        <RunDetail id={id} />
      ) : (
        <Empty icon="runs" title="Follow a run, call by call">
          Open one for its program, the gate's decisions, people's answers and its result.
        </Empty>
      )}
    </Split>
  );
}
