import { Badge, type Look, runLooks } from "../../components/badge.tsx";
import { Card } from "../../components/card.tsx";
import { FailureBlock } from "../../components/failure-block.tsx";
import { ErrorNotice, Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { TextBlock } from "../../components/text-block.tsx";
import { Waits } from "../../components/waits.tsx";
import type { Cell } from "./cells.ts";
import { DisplayView } from "./display-view.tsx";

function lookOf({ execution, error }: Cell): Look {
  const status = execution.status ?? "running";
  if (error) return runLooks.failed;
  return status === "timeout" ? ["Timed out", "bad"] : runLooks[status];
}

export function CellView({ cell, position }: { cell: Cell; position: number }) {
  const { stdout, stderr, displays = [], result, error, notices = [] } = cell.execution;
  const status = (
    <span role="status">
      <Badge look={lookOf(cell)} />
    </span>
  );
  return (
    <Card title={`Cell ${position}`} aside={status}>
      <TextBlock text={cell.code} language="code" />
      <div class="outputs">
        {stdout && <TextBlock text={stdout} />}
        {stderr && <TextBlock text={stderr} tone="bad" />}
        {[...displays, ...(result ? [result] : [])].map((display) => (
          <DisplayView display={display} />
        ))}
        {error && <FailureBlock failure={error} />}
        {notices.map(({ message }) => (
          <Notice tone="waiting" icon="alert">
            <Plain text={message} />
          </Notice>
        ))}
        {!cell.isOver && <Waits interruptions={cell.execution.interruptions} />}
        <ErrorNotice error={cell.error} />
      </div>
    </Card>
  );
}
