import type { Sandbox } from "../../api/types.ts";
import { Empty } from "../../components/empty.tsx";
import { DamagedRow, Row } from "../../components/row.tsx";
import { Split } from "../../components/split.tsx";
import { SteadyList } from "../../components/steady-list.tsx";
import { useList } from "../../hooks/use-list.ts";
import { count } from "../../text/format.ts";
import { CreateButton } from "./create-button.tsx";
import { SandboxDetail, sandboxFreshness, stateLooks, titleOf } from "./detail.tsx";

function row(sandbox: Sandbox) {
  if (sandbox.damaged) return <DamagedRow what="sandbox" of={sandbox} />;
  return (
    <Row
      title={titleOf(sandbox)}
      look={stateLooks[sandbox.state]}
      summary={sandbox.language}
      note={count(sandbox.executions, "execution")}
      at={sandbox.createdAt}
    />
  );
}

export function SandboxesPage({ id }: { id?: string }) {
  const sandboxes = useList<Sandbox>("sandboxes", sandboxFreshness);
  const empty = (
    <Empty icon="sandboxes" title="No sandboxes yet">
      Make one here, or from code with <code>Sandbox.get_or_create</code>.
    </Empty>
  );
  return (
    <Split
      page="sandboxes"
      title="Sandboxes"
      controls={<CreateButton onCreated={sandboxes.reload} />}
      list={<SteadyList page="sandboxes" list={sandboxes} openId={id} row={row} empty={empty} />}
      openId={id}
    >
      {id ? (
        <SandboxDetail id={id} onChange={sandboxes.reload} />
      ) : (
        <Empty icon="sandboxes" title="A jailed interpreter that remembers">
          Open a sandbox to see its files, and to run code beside its variables.
        </Empty>
      )}
    </Split>
  );
}
