import type { ComponentChildren } from "preact";
import type { Approval, Outcome } from "../../api/types.ts";
import { useDraft } from "../../hooks/use-draft.ts";
import { parseTypedJson } from "../../text/json.ts";

const choices: Record<Outcome, { label: string; meaning: string }> = {
  happened: {
    label: "It happened",
    meaning: "The tool is not called again. The program goes on, with the result that you give.",
  },
  retry: {
    label: "Send it again",
    meaning: "The tool is called with the same key. If the first call did act, it may act twice.",
  },
  fail: {
    label: "Fail it",
    meaning: "The tool is not called again. The program gets an error, and nothing is undone.",
  },
};

interface Props {
  approval: Approval;
  /** `details` gives the request's body, or throws if what was typed is not fit to send. */
  onSettle: (details: () => object) => void;
  children: ComponentChildren;
}

/** Nothing is chosen beforehand, since each of the three can be the costly mistake. */
export function SettleForm({ approval, onSettle, children }: Props) {
  const [outcome, setOutcome] = useDraft(`outcome ${approval.id}`);
  const [result, setResult] = useDraft(`result ${approval.id}`);
  const details = () => {
    if (outcome !== "happened") return { outcome };
    return { outcome, value: result.trim() ? parseTypedJson(result, "The result") : null };
  };
  const submit = (event: Event) => {
    event.preventDefault();
    onSettle(details);
  };
  return (
    <form class="stack" onSubmit={submit}>
      <fieldset class="choices">
        <legend>Look in the tool's own records first. What should Mantlet do?</legend>
        {Object.entries(choices).map(([value, { label, meaning }]) => (
          <label key={value}>
            <input
              type="radio"
              name="outcome"
              required
              checked={outcome === value}
              onChange={() => setOutcome(value)}
            />
            <strong>{label}</strong>
            <span class="muted small">{meaning}</span>
          </label>
        ))}
      </fieldset>
      {outcome === "happened" && (
        <label>
          <span>
            Result <span class="muted">(JSON; null if empty)</span>
          </span>
          <textarea
            class="mono"
            rows={3}
            spellcheck={false}
            value={result}
            onInput={(event) => setResult(event.currentTarget.value)}
          />
        </label>
      )}
      {children}
      <button type="submit" class="primary" disabled={approval.status !== "pending"}>
        Settle
      </button>
    </form>
  );
}
