import { useEffect, useState } from "preact/hooks";
import { post, route } from "../../api/client.ts";
import type { Run } from "../../api/types.ts";
import { Badge, lookOfRun } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { ConfirmButton } from "../../components/confirm-button.tsx";
import { Copyable } from "../../components/copyable.tsx";
import { Facts } from "../../components/facts.tsx";
import { FailureBlock } from "../../components/failure-block.tsx";
import { Heading } from "../../components/heading.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { JsonBlock } from "../../components/text-block.tsx";
import { Time } from "../../components/time.tsx";
import { Waits } from "../../components/waits.tsx";
import { useMe } from "../../hooks/use-me.ts";
import { hasEnded, useRun } from "../../hooks/use-run.ts";
import { linkTo } from "../../location.ts";
import { count, dateAndTime, duration, shortId } from "../../text/format.ts";
import { ConsoleOutput, RunHistory } from "./history.tsx";

/** Calls and console lines come with no event. */
const whileOpenMs = 2000;

export function titleOf({ id, metadata }: Run): string {
  const name = metadata?.title ?? metadata?.name;
  return typeof name === "string" && name ? name : `Run ${shortId(id)}`;
}

export function usageOf({ usage: { calls, durationMs } = {} }: Run): string {
  if (calls === undefined || durationMs === undefined) return "";
  return `${count(calls, "call")} · ${duration(durationMs)}`;
}

export function Metadata({ run: { metadata = {} } }: { run: Run }) {
  if (Object.keys(metadata).length === 0) return null;
  return (
    <Card title="Run's metadata">
      <JsonBlock value={metadata} />
    </Card>
  );
}

function About({ run }: { run: Run }) {
  const { can } = useMe();
  const { expiresAt, updatedAt } = run;
  const facts = {
    Id: <Copyable text={run.id} what="the run's id" />,
    Started: dateAndTime(run.createdAt),
    Updated: updatedAt && <Time at={updatedAt} />,
    Expiry: run.status === "interrupted" && expiresAt && <Time at={expiresAt} />,
    Usage: usageOf(run),
    Audit: can.audit && <a href={linkTo("audit", run.id)}>This run's entries</a>,
  };
  return (
    <div class="side stack">
      <Card title="About">
        <Facts of={facts} />
      </Card>
      <Metadata run={run} />
    </div>
  );
}

function Ending({ run }: { run: Run }) {
  if (run.error) {
    return (
      <Card title="Error">
        <FailureBlock failure={run.error} />
      </Card>
    );
  }
  if (run.status !== "completed") return null;
  return (
    <Card title="Result">
      <JsonBlock value={run.value} />
    </Card>
  );
}

export function RunDetail({ id }: { id: string }) {
  const { can } = useMe();
  const [everyMs, setEveryMs] = useState<number>();
  const resource = useRun(id, everyMs);
  const isOpen = resource.data !== undefined && !hasEnded(resource.data);
  useEffect(() => setEveryMs(isOpen ? whileOpenMs : undefined), [isOpen]);

  const view = (run: Run) => (
    <article class="detail">
      <header class="title-line">
        <Heading level={2}>
          <Plain text={titleOf(run)} />
        </Heading>
        <Badge look={lookOfRun(run)} />
        <div class="actions">
          {isOpen && can.execute && (
            <ConfirmButton
              label="Cancel run"
              question="Cancel this run?"
              consequence="It stops for good, and its approvals leave the inbox. Its calls are not undone."
              act={() => post(route`runs/${id}/cancel`).finally(resource.reload)}
            />
          )}
        </div>
      </header>
      <div class="columns">
        <div class="stack">
          {run.abandoned && (
            <Notice tone="bad">
              Its process has gone. The server takes over its own runs by itself. For another, use{" "}
              <code>mantlet runs resume</code>.
            </Notice>
          )}
          <Waits interruptions={run.interruptions} />
          <Ending run={run} />
          {can.review ? <RunHistory run={run} isOver={!isOpen} /> : <ConsoleOutput run={run} />}
        </div>
        <About run={run} />
      </div>
    </article>
  );
  return (
    <Loaded resource={resource} what="run">
      {view}
    </Loaded>
  );
}
