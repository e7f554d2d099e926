import { useState } from "preact/hooks";
import type { TimelineItem } from "../api/types.ts";
import type { History } from "../hooks/use-timeline.ts";
import { count, dateAndTime, timeOfDay } from "../text/format.ts";
import { CallStep, type CallStory, toneOf } from "./call-step.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { Notice } from "./notice.tsx";
import { TextBlock } from "./text-block.tsx";

const stepsPerUnfolding = 200;

type Step = { at: string } & (
  | ({ type: "call" } & CallStory)
  | { type: "console"; isError: boolean; lines: string[] }
  | { type: "resumed" | "recovered" }
);

const milestones = {
  resumed: "Resumed after a wait.",
  recovered: "Its process was lost, and another took the run over.",
};

/** Gathers what befell each call under that call, and neighbouring lines of output into one step. */
function stepsOf(items: TimelineItem[]): Step[] {
  const steps: Step[] = [];
  const calls = new Map<number, CallStory>();
  for (const item of items) {
    const last = steps.at(-1);
    if (item.type === "call") {
      if (calls.has(item.call)) continue;
      const step: Step = { type: "call", at: item.at, call: item, decisions: [] };
      calls.set(item.call, step);
      steps.push(step);
    } else if (item.type === "console") {
      const isError = item.level === "error" || item.level === "warn";
      if (last?.type === "console" && last.isError === isError) last.lines.push(item.text);
      else steps.push({ type: "console", at: item.at, isError, lines: [item.text] });
    } else if ("call" in item) {
      const story = calls.get(item.call);
      if (story && item.type === "decision") story.decisions.push(item);
      if (story && item.type === "result") story.result = item;
      if (story && item.type === "waiting") story.waitsFor = item.kind;
    } else if (item.type in milestones) {
      steps.push(item);
    }
  }
  return steps;
}

function iconOf(step: Step): IconName {
  if (step.type === "console") return "terminal";
  if (step.type !== "call") return "again";
  if (!step.result) return "clock";
  return step.result.error ? "cross" : "check";
}

export function Timeline({ history, isOver }: { history: History; isOver: boolean }) {
  const [limit, setLimit] = useState(stepsPerUnfolding);
  const steps = stepsOf(history.items);
  if (steps.length === 0) return <p class="muted padded">No calls, and no console output.</p>;
  return (
    <>
      <ol class="timeline">
        {steps.slice(0, limit).map((step) => (
          <li>
            <span class={`bullet ${step.type === "call" ? toneOf(step) : "neutral"}`}>
              <Icon name={iconOf(step)} />
            </span>
            <div class="step">
              {step.type === "call" && (
                <CallStep story={step} approvals={history.approvals} isOver={isOver} />
              )}
              {step.type === "console" && (
                <TextBlock text={step.lines.join("\n")} tone={step.isError ? "bad" : undefined} />
              )}
              {(step.type === "resumed" || step.type === "recovered") && (
                <p class="muted">{milestones[step.type]}</p>
              )}
            </div>
            {step.at && (
              <time class="muted small" dateTime={step.at} title={dateAndTime(step.at)}>
                {timeOfDay(step.at)}
              </time>
            )}
          </li>
        ))}
      </ol>
      {steps.length > limit && (
        <button type="button" class="unfold" onClick={() => setLimit(limit + stepsPerUnfolding)}>
          Show more of the {count(steps.length - limit, "later step")}
        </button>
      )}
      {!!history.dropped && (
        <Notice tone="waiting">The server did not keep {count(history.dropped, "item")}.</Notice>
      )}
      {history.nextPageToken && (
        <Notice tone="waiting">The timeline is longer than this. The HTTP API has the rest.</Notice>
      )}
    </>
  );
}
