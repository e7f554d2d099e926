import type { Approval, CallItem, DecisionItem, Effect, ResultItem } from "../api/types.ts";
import { linkTo } from "../location.ts";
import { count, duration } from "../text/format.ts";
import { Answer } from "./answer.tsx";
import { Badge, type Look, type Tone } from "./badge.tsx";
import { Copyable } from "./copyable.tsx";
import { FailureBlock } from "./failure-block.tsx";
import { Plain } from "./plain.tsx";
import { ShortValue } from "./short-value.tsx";

export interface CallStory {
  call: CallItem;
  decisions: DecisionItem[];
  /** The kind of its last wait. */
  waitsFor?: string;
  result?: ResultItem;
}

const verbs: Record<Effect, string> = {
  allow: "Allowed",
  deny: "Denied",
  require_approval: "Held for approval",
};

const waits: Record<string, string> = {
  approval: "Waiting for a person",
  unknownOutcome: "Outcome unknown",
  call: "Waiting for the client",
};

export function toneOf({ result }: CallStory): Tone {
  if (!result) return "waiting";
  return result.error ? "bad" : "good";
}

function questionsOn({ call, decisions }: CallStory, approvals: Approval[]): Approval[] {
  return approvals.filter(
    ({ id, actionId }) =>
      actionId === call.idempotencyKey || decisions.some(({ approvalId }) => approvalId === id),
  );
}

/** Of a call that has no result. Unless the gate still held it, it may have reached its tool. */
function wasHeldBack({ decisions }: CallStory, questions: Approval[]): boolean {
  const effect = decisions.at(-1)?.effect ?? "allow";
  const wasSent = ({ kind, uses }: Approval) => kind === "unknownOutcome" || !!uses;
  return effect !== "allow" && !questions.some(wasSent);
}

/** The gate's decisions and people's answers, in the order in which they came. */
function remarksOn({ decisions }: CallStory, questions: Approval[]) {
  const timed = [
    ...decisions.map((remark) => ({ remark, at: remark.at })),
    ...questions.map((remark) => ({ remark, at: remark.decidedAt ?? remark.expiresAt ?? "" })),
  ];
  return timed.sort((one, other) => one.at.localeCompare(other.at)).map(({ remark }) => remark);
}

function GateRemark({ decision: { effect, ruleId, reasonCode } }: { decision: DecisionItem }) {
  return (
    <p class="said" title={reasonCode}>
      <span>Gate</span>
      <span>
        {verbs[effect]} by <Plain text={ruleId} isCode />
      </span>
    </p>
  );
}

function InboxRemark({ approval }: { approval: Approval }) {
  return (
    <p class="said">
      <a href={linkTo("inbox", approval.id)}>Inbox</a>
      <Answer approval={approval} />
    </p>
  );
}

function Result({ result }: { result: ResultItem }) {
  if (result.error) return <FailureBlock failure={result.error} />;
  return <ShortValue label="Returned" value={result.value} isTruncated={result.truncated} />;
}

function Doubt({ call: { idempotencyKey } }: { call: CallItem }) {
  return (
    <>
      <p class="small">The run ended before a reply came. Look in the tool's own records.</p>
      {idempotencyKey && (
        <p class="said">
          <span>Key</span>
          <Copyable text={idempotencyKey} what="the call's key" />
        </p>
      )}
    </>
  );
}

interface Props {
  story: CallStory;
  approvals: Approval[];
  isOver: boolean;
}

/** One call: what was asked, what the gate and people said of it, and what came back. */
export function CallStep({ story, approvals, isOver }: Props) {
  const { call, waitsFor, result } = story;
  const questions = questionsOn(story, approvals);
  const remarks = remarksOn(story, questions);
  const isInDoubt = isOver && !result && !wasHeldBack(story, questions);
  const ending: Look = isInDoubt ? ["May have taken effect", "bad"] : ["Not made", "neutral"];
  const state = waitsFor ? (waits[waitsFor] ?? "Waiting") : "In progress";
  const { arguments: args } = call;
  return (
    <>
      <p class="step-title">
        <strong>
          <Plain text={call.name} isCode />
        </strong>
        {call.line && <span class="muted small">line {call.line}</span>}
        {result?.durationMs !== undefined && (
          <span class="muted small">{duration(result.durationMs)}</span>
        )}
        {!result && <Badge look={isOver ? ending : [state, "waiting"]} />}
        {!!result?.redactions && <Badge look={[count(result.redactions, "redaction"), "busy"]} />}
      </p>
      <ShortValue
        label="Given"
        value={Array.isArray(args) && args.length === 1 ? args[0] : args}
        isTruncated={call.truncated}
      />
      {isInDoubt && <Doubt call={call} />}
      {remarks.map((remark) =>
        "effect" in remark ? <GateRemark decision={remark} /> : <InboxRemark approval={remark} />,
      )}
      {result && <Result result={result} />}
    </>
  );
}
