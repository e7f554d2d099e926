import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./icon.tsx";
import { Plain } from "./plain.tsx";

const acknowledgementMs = 2000;

/** A key or an id, with a button that copies it. `what` is such as "the run's id". */
export function Copyable({ text, what }: { text: string; what: string }) {
  const shown = useRef<HTMLSpanElement>(null);
  const [isCopied, setIsCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return;
    const timer = setTimeout(() => setIsCopied(false), acknowledgementMs);
    return () => clearTimeout(timer);
  }, [isCopied]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setIsCopied(true);
    } catch {
      // A page has no clipboard over plain HTTP, except on loopback.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
    }
  };
  return (
    <span class="copyable">
      <span ref={shown}>
        <Plain text={text} isCode />
      </span>
      <button
        type="button"
        class="quiet"
        title={isCopied ? "Copied" : `Copy ${what}`}
        onClick={copy}
      >
        <Icon name={isCopied ? "check" : "copy"} />
      </button>
    </span>
  );
}
