import { useContext, useState } from "preact/hooks";
import type { Approval } from "../../api/types.ts";
import { type Look, lookOfApproval, lookOfRisk } from "../../components/badge.tsx";
import { Empty } from "../../components/empty.tsx";
import { Plain } from "../../components/plain.tsx";
import { Reach } from "../../components/reach.tsx";
import { DamagedRow, Row, rowCharacters } from "../../components/row.tsx";
import { Split } from "../../components/split.tsx";
import { SteadyList } from "../../components/steady-list.tsx";
import { type List, useList } from "../../hooks/use-list.ts";
import { toOneLineJson } from "../../text/json.ts";
import { argumentsOf } from "./arguments.tsx";
import { Item } from "./item.tsx";
import { inboxFreshness, PendingContext } from "./pending.ts";

function lookOfRow(approval: Approval, hasLeft: boolean): Look {
  if (approval.status !== "pending") return lookOfApproval(approval);
  if (hasLeft) return ["Closed", "neutral"];
  const showsRisk = approval.kind !== "unknownOutcome" && approval.risk;
  return showsRisk ? lookOfRisk(showsRisk) : lookOfApproval(approval);
}

function row(approval: Approval, hasLeft: boolean) {
  if (approval.damaged) return <DamagedRow what="item" of={approval} />;
  const args = argumentsOf(approval);
  return (
    <Row
      title={approval.tool}
      look={lookOfRow(approval, hasLeft)}
      summary={toOneLineJson(args.length === 1 ? args[0] : args, rowCharacters)}
      isJson
      note={<Plain text={approval.principal?.id ?? approval.agent?.id ?? "Unknown caller"} />}
      at={approval.createdAt}
    />
  );
}

function Decided({ openId }: { openId?: string }) {
  const isDecided = ({ status }: Approval) => status !== "pending";
  const list = useList("approvals?status=all", inboxFreshness, isDecided);
  const empty = (
    <Empty icon="check" title="Nothing decided yet">
      Items that were answered, cancelled or left to expire are kept here. <Reach things="items" />
    </Empty>
  );
  return <SteadyList page="inbox" list={list} openId={openId} row={row} empty={empty} />;
}

export function InboxPage({ id }: { id?: string }) {
  const pending = useContext(PendingContext) as List<Approval>;
  const [showsDecided, setShowsDecided] = useState(false);
  const controls = (
    <div class="segments">
      <button type="button" aria-pressed={!showsDecided} onClick={() => setShowsDecided(false)}>
        Waiting
      </button>
      <button type="button" aria-pressed={showsDecided} onClick={() => setShowsDecided(true)}>
        Decided
      </button>
    </div>
  );
  const empty = (
    <Empty icon="check" title="Nothing is waiting">
      When a <code>require_approval</code> rule holds a call, it appears here by itself.{" "}
      <Reach things="items" />
    </Empty>
  );
  const list = showsDecided ? (
    <Decided openId={id} />
  ) : (
    <SteadyList page="inbox" list={pending} openId={id} row={row} empty={empty} />
  );
  return (
    <Split page="inbox" title="Inbox" controls={controls} list={list} openId={id}>
      {id ? (
        <Item id={id} next={pending.data?.items.find((each) => each.id !== id && !each.damaged)} />
      ) : (
        <Empty icon="inbox" title="See what you are agreeing to">
          Open an item for its exact arguments, who asked, the program that waits, and what that has
          done so far.
        </Empty>
      )}
    </Split>
  );
}
