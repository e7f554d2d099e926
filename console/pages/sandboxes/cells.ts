// The cells that were run from this tab. They live outside the page, so that one goes on while its
// user is in the inbox, approving the call that it waits for.

import { ApiError, route, send } from "../../api/client.ts";
import { readEvents } from "../../api/event-stream.ts";
import { sessionMap } from "../../api/session.ts";
import type { Execution, Failure } from "../../api/types.ts";
import { Observable } from "../../hooks/observable.ts";

const whileWaitingMs = 1000;

export interface Cell {
  code: string;
  /** As much as has come. */
  execution: Partial<Execution>;
  /** Why the server did not run it, or was lost. */
  error?: Error;
  isOver: boolean;
}

const cellsBySandbox = sessionMap<Observable<Cell[]>>();

export function cellsOf(sandboxId: string): Observable<Cell[]> {
  const cells = cellsBySandbox.get(sandboxId) ?? new Observable<Cell[]>([]);
  cellsBySandbox.set(sandboxId, cells);
  return cells;
}

async function stream(
  path: string,
  body: object,
  onOutput: (name: "stdout" | "stderr", text: string) => void,
): Promise<Execution> {
  const request = { method: "POST", body: JSON.stringify(body), accept: "text/event-stream" };
  for await (const { name, data } of readEvents(await send(path, request))) {
    if (name === "stdout" || name === "stderr") onOutput(name, (data as { text: string }).text);
    if (name === "result") return data as Execution;
    if (name !== "error") continue;
    const { code = "", message } = (data as { error: Failure }).error;
    throw new ApiError(0, code, message);
  }
  throw new Error("The connection ended before the execution did.");
}

export async function runCell(sandboxId: string, code: string): Promise<void> {
  const cells = cellsOf(sandboxId);
  const index = cells.value.length;
  let cell: Cell = { code, execution: {}, isOver: false };
  const change = (changes: Partial<Cell>) => {
    cell = { ...cell, ...changes };
    cells.set(cells.value.toSpliced(index, 1, cell));
  };
  const onOutput = (name: "stdout" | "stderr", text: string) =>
    change({ execution: { ...cell.execution, [name]: (cell.execution[name] ?? "") + text } });

  change({});
  try {
    const path = route`sandboxes/${sandboxId}/executions`;
    let execution = await stream(path, { code }, onOutput);
    while (execution.status === "interrupted") {
      change({ execution });
      await new Promise((resolve) => setTimeout(resolve, whileWaitingMs));
      // Its user has signed out.
      if (cellsBySandbox.get(sandboxId) !== cells) return;
      execution = await stream(`${path}/${execution.number}/resume`, { resolutions: [] }, onOutput);
    }
    change({ execution, isOver: true });
  } catch (error) {
    change({ error: error as Error, isOver: true });
  }
}
