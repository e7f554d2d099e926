import { useEffect } from "preact/hooks";
import { route, send } from "../../api/client.ts";
import type { Sandbox, SandboxFile } from "../../api/types.ts";
import { Card } from "../../components/card.tsx";
import { Icon } from "../../components/icon.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { MoreButton } from "../../components/more-button.tsx";
import { ErrorNotice, Notice } from "../../components/notice.tsx";
import { Plain } from "../../components/plain.tsx";
import { useObservable } from "../../hooks/observable.ts";
import { useAction } from "../../hooks/use-action.ts";
import { useList } from "../../hooks/use-list.ts";
import { byteSize, dateAndTime } from "../../text/format.ts";
import { spellOutHidden } from "../../text/hidden-characters.ts";
import { cellsOf } from "./cells.ts";

const downloadStartMs = 60_000;

async function download(folder: string, path: string): Promise<void> {
  const parts = path.split("/");
  const response = await send(`${folder}/${parts.map(encodeURIComponent).join("/")}`);
  // A blob has this page's origin, so it must never be of a type that a browser would display.
  const bytes = new Blob([await response.blob()], { type: "application/octet-stream" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(bytes);
  link.download = spellOutHidden(parts.at(-1) ?? path);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), downloadStartMs);
}

export function Files({ sandbox }: { sandbox: Sandbox }) {
  const folder = route`sandboxes/${sandbox.id}/files`;
  const files = useList<SandboxFile>(folder);
  const unreadable = (files.data as { unreadable?: number } | undefined)?.unreadable;
  const action = useAction();
  const finished = useObservable(cellsOf(sandbox.id)).filter(({ isOver }) => isOver).length;
  useEffect(files.reload, [sandbox.executions, finished]);
  const row = ({ path, size, modifiedAt }: SandboxFile) => (
    <li key={path} title={`Changed ${dateAndTime(modifiedAt)}`}>
      <Plain text={path} isCode />
      <span class="muted small">{byteSize(size)}</span>
      <button
        type="button"
        class="quiet"
        aria-label={`Download ${spellOutHidden(path)}`}
        onClick={() => action.run(() => download(folder, path))}
      >
        <Icon name="download" />
      </button>
    </li>
  );
  return (
    <Card title="Files">
      <Loaded resource={files} what="sandbox">
        {({ items }) =>
          items.length > 0 ? (
            <ul class="files">{items.map(row)}</ul>
          ) : (
            <p class="muted padded">None yet. What code writes to its folder appears here.</p>
          )
        }
      </Loaded>
      {!!unreadable && <Notice tone="waiting">{unreadable} more could not be listed.</Notice>}
      <ErrorNotice error={action.error} />
      <MoreButton list={files} label="Show more" />
    </Card>
  );
}
