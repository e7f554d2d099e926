import { useId, useRef } from "preact/hooks";
import { useAction } from "../hooks/use-action.ts";
import { ErrorNotice } from "./notice.tsx";

interface Props {
  label: string;
  question: string;
  consequence: string;
  act: () => Promise<unknown>;
}

/** For what cannot be undone. */
export function ConfirmButton({ label, question, consequence, act }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const action = useAction();
  const close = () => dialog.current?.close();
  return (
    <>
      <button type="button" class="danger" onClick={() => dialog.current?.showModal()}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId}>
        <div class="stack">
          <h2 id={titleId}>{question}</h2>
          <p class="muted">{consequence}</p>
          <ErrorNotice error={action.error} />
          <div class="buttons">
            <button type="button" onClick={close}>
              Keep it
            </button>
            <button
              type="button"
              class="danger"
              onClick={() => action.run(() => act().then(close))}
            >
              {label}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
