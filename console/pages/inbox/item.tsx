// Whatever can grow with a live update comes after the buttons, so that they never move.

import { ApiError, get, route } from "../../api/client.ts";
import type { Approval } from "../../api/types.ts";
import { Badge, lookOfApproval } from "../../components/badge.tsx";
import { Heading } from "../../components/heading.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Plain } from "../../components/plain.tsx";
import { useMe } from "../../hooks/use-me.ts";
import { type Resource, useResource } from "../../hooks/use-resource.ts";
import { hasEnded, useRun } from "../../hooks/use-run.ts";
import { Metadata } from "../runs/detail.tsx";
import { Arguments, useShownArguments } from "./arguments.tsx";
import { Background } from "./background.tsx";
import { Decision } from "./decision.tsx";
import { inboxFreshness } from "./pending.ts";
import { RequestFacts } from "./request-facts.tsx";

const lostReply =
  "Mantlet stopped while this call was under way, so it cannot tell whether the tool acted.";

interface Props {
  approval: Approval;
  next?: Approval;
  resource: Resource<Approval>;
}

function LoadedItem(props: Props) {
  const { approval } = props;
  const { can } = useMe();
  const shownArguments = useShownArguments(approval);
  const { data: run, error } = useRun(approval.runId, inboxFreshness.everyMs);
  const isErased = error instanceof ApiError && error.status === 404;
  const isRunOver = isErased || (run !== undefined && hasEnded(run));
  const isUnknown = approval.kind === "unknownOutcome";
  const summary = isUnknown ? lostReply : approval.message;
  const facts = <RequestFacts approval={approval} />;
  return (
    <article class="detail">
      <header>
        <div class="title-line">
          <Heading level={2}>
            <Plain text={approval.tool} isCode />
          </Heading>
          <span class="status-slot">
            <Badge look={lookOfApproval(approval)} />
          </span>
        </div>
        <p class="muted">{summary && <Plain text={summary} />}</p>
      </header>
      <div class="columns">
        <Arguments {...shownArguments} />
        <div class="side stack">
          {!isUnknown && facts}
          <Decision {...props} run={run} isRunOver={isRunOver} folded={shownArguments.folded} />
          {/* The form that settles is too tall to come second. */}
          {isUnknown && facts}
          {run && <Metadata run={run} />}
        </div>
        {can.review && <Background approval={approval} isRunOver={isRunOver} />}
      </div>
    </article>
  );
}

export function Item({ id, next }: { id: string; next?: Approval }) {
  const resource = useResource(id, () => get<Approval>(route`approvals/${id}`), inboxFreshness);
  return (
    <Loaded resource={resource} what="item">
      {(approval) => <LoadedItem approval={approval} next={next} resource={resource} />}
    </Loaded>
  );
}
