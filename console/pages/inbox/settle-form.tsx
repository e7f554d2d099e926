import type { ComponentChildren } from "preact";
import type { Approval, Outcome } from "../../api/types.ts";
import { useDraft } from "../../hooks/use-draft.ts";
import { parseTypedJson } from "../../text/json.ts";

interface Choice {
  label: string;
  meaning: string;
  /** Its meaning once the run has ended. */
  afterwards: string;
}

const onlyRecorded = "The run has ended, so this is only recorded.";

const choices: Record<Outcome, Choice> = {
  happened: {
    label: "It happened",
    meaning: "The tool is not called again. The program gets the result that you give.",
    afterwards: onlyRecorded,
  },
  retry: {
    label: "Send it again",
    meaning: "The tool is called with the same key. If it did act, it may act twice.",
    afterwards: "Not possible, since the run has ended.",
  },
  fail: {
    label: "Fail it",
    meaning: "The program gets an error. Nothing is called again, or undone.",
    afterwards: onlyRecorded,
  },
};

interface Props {
  approval: Approval;
  isRunOver: boolean;
  /** `details` gives the request's body, or throws if what was typed is not fit to send. */
  onSettle: (details: () => object) => void;
  children: ComponentChildren;
}

/** Nothing is chosen beforehand, since each of the three can be the costly mistake. */
export function SettleForm({ approval, isRunOver, onSettle, children }: Props) {
  const [chosen, setChosen] = useDraft(`outcome ${approval.id}`);
  const [result, setResult] = useDraft(`result ${approval.id}`);
  const isOffered = (choice: string) => !isRunOver || choice !== "retry";
  const outcome = isOffered(chosen) ? chosen : "";
  const takesResult = outcome === "happened" && !isRunOver;
  const details = () => {
    if (!takesResult || !result.trim()) return { outcome };
    return { outcome, value: parseTypedJson(result, "The result") };
  };
  const submit = (event: Event) => {
    event.preventDefault();
    onSettle(details);
  };
  return (
    <form class="stack" onSubmit={submit}>
      <fieldset class="choices">
        <legend>What should Mantlet do?</legend>
        {Object.entries(choices).map(([value, { label, meaning, afterwards }]) => (
          <label key={value}>
            <input
              type="radio"
              name="outcome"
              required
              disabled={!isOffered(value)}
              checked={outcome === value}
              onChange={() => setChosen(value)}
            />
            <strong>{label}</strong>
            <span class="muted small">{isRunOver ? afterwards : meaning}</span>
          </label>
        ))}
      </fieldset>
      {takesResult && (
        <label>
          <span>
            Result <span class="muted">(JSON)</span>
          </span>
          <textarea
            class="mono"
            rows={2}
            spellcheck={false}
            value={result}
            onInput={(event) => setResult(event.currentTarget.value)}
          />
          <span class="muted small">
            Left empty, the program gets <code>undefined</code>, and fails if it reads from that.
          </span>
        </label>
      )}
      {children}
      <button type="submit" class="primary" disabled={approval.status !== "pending"}>
        Settle
      </button>
    </form>
  );
}
