import { post, route } from "../../api/client.ts";
import type { Sandbox } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { CodeField } from "../../components/code-field.tsx";
import { ErrorNotice } from "../../components/notice.tsx";
import { useObservable } from "../../hooks/observable.ts";
import { useAction } from "../../hooks/use-action.ts";
import { useDraft } from "../../hooks/use-draft.ts";
import { CellView } from "./cell-view.tsx";
import { cellsOf, runCell } from "./cells.ts";

const hints: Record<Sandbox["language"], string> = {
  python: "import pandas as pd\npd.DataFrame({'day': ['Mon', 'Tue'], 'orders': [12, 30]})",
  javascript: "const orders = [12, 30];\norders.reduce((sum, each) => sum + each)",
};

/** The newest cell comes first, so that the editor stays where it is. */
export function Notebook({ sandbox, onExecuted }: { sandbox: Sandbox; onExecuted: () => void }) {
  const { id, language } = sandbox;
  const cells = useObservable(cellsOf(id));
  const [code, setCode] = useDraft(`cell ${id}`);
  const interruption = useAction();
  const isRunning = cells.some(({ isOver }) => !isOver);
  const run = () => {
    if (!isRunning && code.trim()) runCell(id, code).then(onExecuted);
  };
  const interrupt = () => interruption.run(() => post(route`sandboxes/${id}/interrupt`));
  return (
    <div class="stack">
      <Card title="Run code" aside="It shares the agent's variables">
        <div class="stack padded">
          <CodeField
            label="Code"
            value={code}
            hint={hints[language]}
            onInput={setCode}
            onRun={run}
          />
          <div class="toolbar">
            <button type="button" class="primary" aria-disabled={isRunning} onClick={run}>
              Run
            </button>
            {isRunning && (
              <button type="button" class="danger" onClick={interrupt}>
                Interrupt
              </button>
            )}
            <span class="muted small shortcut">Ctrl+Enter</span>
          </div>
          <ErrorNotice error={interruption.error} />
        </div>
      </Card>
      {cells
        .map((cell, index) => <CellView key={index} cell={cell} position={index + 1} />)
        .reverse()}
    </div>
  );
}
