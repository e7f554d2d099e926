import type { Approval } from "../../api/types.ts";
import { Badge, lookOfRisk } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { JsonLine } from "../../components/code.tsx";
import { Facts } from "../../components/facts.tsx";
import { Plain } from "../../components/plain.tsx";
import { Time } from "../../components/time.tsx";
import { linkTo } from "../../location.ts";
import { count, shortId } from "../../text/format.ts";
import { toOneLineJson } from "../../text/json.ts";

function coverageOf({ kind, scope = "once", maxUses = 1 }: Approval): string | undefined {
  if (kind === "unknownOutcome") return undefined;
  if (scope === "once" && maxUses === 1) return "This one call";
  return `Up to ${count(maxUses, "matching call")}${scope === "once" ? "" : ` in this ${scope}`}`;
}

function json(value: unknown) {
  return value !== undefined && <JsonLine json={toOneLineJson(value)} />;
}

/** Such as "120 EUR · retry 1". What has another shape stays JSON. */
function usageOf(usage: unknown) {
  const { currency = "", ...amounts } = Object(usage);
  const entries = Object.entries(amounts);
  const isAmount = ([name, amount]: [string, unknown]) =>
    ["monetaryValue", "cost", "retry"].includes(name) && typeof amount === "number";
  if (typeof currency !== "string" || entries.length === 0 || !entries.every(isAmount)) {
    return json(usage);
  }
  const phrases = entries.map(([name, amount]) => {
    if (name === "retry") return `retry ${amount}`;
    const money = `${amount} ${currency}`.trim();
    return name === "cost" ? `cost ${money}` : money;
  });
  return phrases.join(" · ");
}

function Origin({ approval: { runId, sandboxId } }: { approval: Approval }) {
  if (runId) return <a href={linkTo("runs", runId)}>Run {shortId(runId)}</a>;
  if (sandboxId) return <a href={linkTo("sandboxes", sandboxId)}>Sandbox {shortId(sandboxId)}</a>;
  return <>A direct call</>;
}

export function RequestFacts({ approval }: { approval: Approval }) {
  const { risk, task, expiresAt } = approval;
  const isQuestion = approval.kind !== "unknownOutcome";
  const facts = {
    "Asked by": approval.principal?.id ?? "Not stated",
    Agent: [approval.agent?.id, approval.environment].filter(Boolean).join(" · "),
    Tenant: approval.tenant?.id,
    Purpose: task?.purpose,
    From: <Origin approval={approval} />,
    Rule: isQuestion && <Plain text={approval.ruleId} isCode />,
    Risk: risk && (
      <>
        <Badge look={lookOfRisk(risk)} /> <span class="muted small">{risk.score} of 100</span>
        <p class="muted small">
          <Plain text={risk.signals.join(", ").replaceAll("capability:", "")} />
        </p>
      </>
    ),
    Labels: approval.labels?.join(", "),
    Resources: json(approval.resources),
    Destination: json(approval.destination),
    Usage: usageOf(approval.usage),
    Approvers: approval.approvers?.join(", "),
    Covers: coverageOf(approval),
    "Same in each": isQuestion && approval.bind && <Plain text={approval.bind.join(", ")} isCode />,
    Expiry: isQuestion && expiresAt && <Time at={expiresAt} />,
  };
  return (
    <Card title="Request" aside={<Time at={approval.createdAt} />}>
      <Facts of={facts} />
    </Card>
  );
}
