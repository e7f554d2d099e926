// Whatever can grow with a live update comes after the buttons, so that they never move.

import { get, route } from "../../api/client.ts";
import type { Approval } from "../../api/types.ts";
import { Badge, lookOfApproval } from "../../components/badge.tsx";
import { Heading } from "../../components/heading.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Plain } from "../../components/plain.tsx";
import { useMe } from "../../hooks/use-me.ts";
import { useResource } from "../../hooks/use-resource.ts";
import { Arguments } from "./arguments.tsx";
import { Background } from "./background.tsx";
import { Decision } from "./decision.tsx";
import { inboxFreshness } from "./pending.ts";
import { RequestFacts } from "./request-facts.tsx";

const lostReply =
  "Mantlet stopped while this call was under way, so it cannot tell whether the tool acted.";

export function Item({ id, next }: { id: string; next?: Approval }) {
  const { can } = useMe();
  const resource = useResource(id, () => get<Approval>(route`approvals/${id}`), inboxFreshness);
  const view = (approval: Approval) => {
    const summary = approval.kind === "unknownOutcome" ? lostReply : approval.message;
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
          <Arguments approval={approval} />
          <div class="side stack">
            <RequestFacts approval={approval} />
            <Decision approval={approval} next={next} resource={resource} />
          </div>
          {can.review && <Background approval={approval} />}
        </div>
      </article>
    );
  };
  return (
    <Loaded resource={resource} what="item">
      {view}
    </Loaded>
  );
}
