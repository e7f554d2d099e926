import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post, route } from "../../api/client.ts";
import type { Approval, Me, Run } from "../../api/types.ts";
import { Answer } from "../../components/answer.tsx";
import { lookOfApproval } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { Copyable } from "../../components/copyable.tsx";
import { ErrorNotice, Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { useAction } from "../../hooks/use-action.ts";
import { useDraft } from "../../hooks/use-draft.ts";
import { useMe } from "../../hooks/use-me.ts";
import type { Resource } from "../../hooks/use-resource.ts";
import { linkTo } from "../../location.ts";
import { Cautions } from "./cautions.tsx";
import { Sequel } from "./sequel.tsx";
import { SettleForm } from "./settle-form.tsx";

/** Why the server is likely to refuse this person's answer. */
function obstacleOf({ approvers = [], principal }: Approval, me: Me): string | undefined {
  if (me.role === "admin" || approvers.length === 0) return undefined;
  if (principal?.id === me.principal.id) return "You asked for this, so someone else must answer.";
  if (approvers.some((role) => me.principal.roles?.includes(role))) return undefined;
  return `This takes the role ${approvers.join(" or ")}, which your token does not have.`;
}

function Verdict({ approval, isNews }: { approval: Approval; isNews: boolean }) {
  const [, tone] = lookOfApproval(approval);
  return (
    <Notice tone={tone} icon={tone === "bad" ? "cross" : undefined} role="status">
      {isNews && "This was closed while you had it open. "}
      <Answer approval={approval} />
    </Notice>
  );
}

interface Props {
  approval: Approval;
  next?: Approval;
  resource: Resource<Approval>;
  run?: Run;
  isRunOver: boolean;
  /** How many characters of the arguments are out of sight. */
  folded: number;
}

export function Decision({ approval, next, resource, run, isRunOver, folded }: Props) {
  const me = useMe();
  const action = useAction();
  const [reason, setReason] = useDraft(`reason ${approval.id}`);
  const isUnknown = approval.kind === "unknownOutcome";
  const isPending = approval.status === "pending";
  // The form stays, with what was typed, if someone else answers first.
  const [showsForm, setShowsForm] = useState(isPending && me.can.review);
  const body = useRef<HTMLDivElement>(null);
  const hasAnswered = useRef(false);
  useLayoutEffect(() => {
    if (hasAnswered.current) body.current?.focus({ preventScroll: true });
  }, [showsForm]);

  const answer = (verb: string, details: () => object = () => ({})) =>
    action.run(async () => {
      const request = { ...details(), reason: reason.trim() || undefined };
      try {
        const decided = await post<Approval>(route`approvals/${approval.id}/${verb}`, request);
        hasAnswered.current = true;
        await resource.update(() => decided);
        setShowsForm(false);
      } finally {
        resource.reload();
      }
    });

  const beforeButtons = (
    <>
      <label>
        <span>
          Reason <span class="muted">(optional)</span>
        </span>
        <textarea
          rows={isUnknown ? 1 : 2}
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
      </label>
      <Cautions approval={approval} folded={folded} />
    </>
  );
  const approveOrDeny = (
    <>
      {beforeButtons}
      <div class="buttons">
        <button type="button" class="danger" disabled={!isPending} onClick={() => answer("deny")}>
          Deny
        </button>
        <button
          type="button"
          class="primary"
          disabled={!isPending}
          onClick={() => answer("approve")}
        >
          Approve
        </button>
      </div>
    </>
  );
  const settle = (
    <SettleForm
      approval={approval}
      isRunOver={isRunOver}
      onSettle={(details) => answer("resolve", details)}
    >
      {beforeButtons}
    </SettleForm>
  );
  const obstacle = me.can.review ? obstacleOf(approval, me) : "An agent token cannot answer.";
  const isOvertaken = showsForm && !hasAnswered.current;

  return (
    <Card title="Decision">
      <div class="stack padded" ref={body} tabIndex={-1}>
        {isUnknown && approval.actionId && (
          <div>
            <span class="muted small">Look for this key in the tool's own records</span>
            <Copyable text={approval.actionId} what="the call's key" />
          </div>
        )}
        {showsForm && (isUnknown ? settle : approveOrDeny)}
        <ErrorNotice error={action.error} />
        {isPending && obstacle && !action.error && (
          <Notice tone="neutral">
            <Plain text={obstacle} />
          </Notice>
        )}
        {!isPending && !action.isBusy && <Verdict approval={approval} isNews={isOvertaken} />}
        {!isPending && run && <Sequel run={run} />}
        {!isPending && next && <a href={linkTo("inbox", next.id)}>Open the next waiting item</a>}
      </div>
    </Card>
  );
}
