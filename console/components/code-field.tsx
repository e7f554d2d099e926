const fewestRows = 5;
const mostRows = 24;

interface Props {
  label: string;
  value: string;
  hint?: string;
  onInput: (value: string) => void;
  /** On Ctrl+Enter. */
  onRun: () => void;
}

/** Tab leaves it, as it does any field, so that it is no trap for a keyboard. */
export function CodeField({ label, value, hint, onInput, onRun }: Props) {
  const runByKey = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    onRun();
  };
  return (
    <textarea
      class="mono"
      aria-label={label}
      rows={Math.min(Math.max(value.split("\n").length + 1, fewestRows), mostRows)}
      spellcheck={false}
      autocapitalize="off"
      placeholder={hint}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={runByKey}
    />
  );
}
