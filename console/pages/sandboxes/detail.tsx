import { get, post, route, send } from "../../api/client.ts";
import type { Sandbox } from "../../api/types.ts";
import { Badge, type Look } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { ConfirmButton } from "../../components/confirm-button.tsx";
import { Copyable } from "../../components/copyable.tsx";
import { Facts } from "../../components/facts.tsx";
import { Heading } from "../../components/heading.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { ErrorNotice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { Time } from "../../components/time.tsx";
import { useAction } from "../../hooks/use-action.ts";
import { useResource } from "../../hooks/use-resource.ts";
import { linkTo } from "../../location.ts";
import { byteSize, count, shortId } from "../../text/format.ts";
import { Files } from "./files.tsx";
import { Notebook } from "./notebook.tsx";

/** No event tells of a sandbox's state. */
export const sandboxFreshness = { on: () => false, everyMs: 5000 };

export const stateLooks: Record<Sandbox["state"], Look> = {
  running: ["Awake", "good"],
  hibernated: ["Hibernated", "neutral"],
};

export function titleOf({ id, name }: Sandbox): string {
  return name ?? `Sandbox ${shortId(id)}`;
}

function About({ sandbox }: { sandbox: Sandbox }) {
  const { memoryBytes, diskBytes, cpus } = sandbox.limits;
  const facts = {
    Id: <Copyable text={sandbox.id} what="the sandbox's id" />,
    Runtime: `${sandbox.language} · ${sandbox.runtime}`,
    Executions: sandbox.executions,
    Limits: `${byteSize(memoryBytes)} memory, ${byteSize(diskBytes)} disk, ${count(cpus, "CPU")}`,
    Created: <Time at={sandbox.createdAt} />,
    Expiry: <Time at={sandbox.expiresAt} />,
  };
  return (
    <Card title="About">
      <Facts of={facts} />
    </Card>
  );
}

export function SandboxDetail({ id, onChange }: { id: string; onChange: () => void }) {
  const path = route`sandboxes/${id}`;
  const resource = useResource(id, () => get<Sandbox>(path), sandboxFreshness);
  const action = useAction();
  const refresh = () => {
    resource.reload();
    onChange();
  };
  const hibernate = () => action.run(() => post(`${path}/hibernate`).then(refresh));
  const erase = async () => {
    await send(path, { method: "DELETE" });
    onChange();
    location.hash = linkTo("sandboxes");
  };
  const view = (sandbox: Sandbox) => (
    <article class="detail">
      <header class="title-line">
        <Heading level={2}>
          <Plain text={titleOf(sandbox)} />
        </Heading>
        <Badge look={stateLooks[sandbox.state]} />
        <div class="actions">
          <button type="button" disabled={sandbox.state !== "running"} onClick={hibernate}>
            Hibernate
          </button>
          <ConfirmButton
            label="Delete"
            question="Delete this sandbox?"
            consequence="Its variables and files are erased, for every token that shares it."
            act={erase}
          />
        </div>
      </header>
      <ErrorNotice error={action.error} />
      <div class="columns">
        <Notebook sandbox={sandbox} onExecuted={refresh} />
        <div class="side stack">
          <Files sandbox={sandbox} />
          <About sandbox={sandbox} />
        </div>
      </div>
    </article>
  );
  return (
    <Loaded resource={resource} what="sandbox">
      {view}
    </Loaded>
  );
}
