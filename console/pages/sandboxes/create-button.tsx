import { useRef } from "preact/hooks";
import { post } from "../../api/client.ts";
import type { Sandbox } from "../../api/types.ts";
import { ErrorNotice } from "../../components/notice.tsx";
import { useAction } from "../../hooks/use-action.ts";
import { linkTo } from "../../location.ts";

export function CreateButton({ onCreated }: { onCreated: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    const form = event.target as HTMLFormElement;
    const fields = new FormData(form);
    const name = String(fields.get("name")).trim() || undefined;
    action.run(async () => {
      const { id } = await post<Sandbox>("sandboxes", { name, language: fields.get("language") });
      dialog.current?.close();
      form.reset();
      onCreated();
      location.hash = linkTo("sandboxes", id);
    });
  };
  return (
    <>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        New sandbox
      </button>
      <dialog ref={dialog} aria-labelledby="new-sandbox">
        <form class="stack" onSubmit={submit}>
          <h2 id="new-sandbox">New sandbox</h2>
          <label>
            <span>
              Name <span class="muted">(optional)</span>
            </span>
            <input name="name" autocomplete="off" />
          </label>
          <label>
            Language
            <select name="language">
              <option value="python">Python</option>
              <option value="javascript">JavaScript</option>
            </select>
          </label>
          <ErrorNotice error={action.error} />
          <div class="buttons">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button type="submit" class="primary">
              {action.isBusy ? "Creating…" : "Create"}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
