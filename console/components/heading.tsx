import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Takes the focus when it appears, so that a keyboard or a screen reader starts from there. */
export function Heading({ level, children }: { level: 1 | 2; children: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    // A slow reply must not take the focus from someone who has begun to type.
    if (document.activeElement?.matches("input, textarea, select")) return;
    heading.current?.focus({ preventScroll: true });
  }, []);
  const Tag = level === 1 ? "h1" : "h2";
  return (
    <Tag ref={heading} tabIndex={-1}>
      {children}
    </Tag>
  );
}
