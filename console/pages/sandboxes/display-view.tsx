import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Display } from "../../api/types.ts";
import { JsonBlock, TextBlock } from "../../components/text-block.tsx";
import { type FrameDocument, htmlDocument, svgDocument } from "../../text/frame-document.ts";

const mostFrameHeight = 560;
const bitmapTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

function Frame({ source, build }: { source: string; build: (source: string) => FrameDocument }) {
  const frame = useRef<HTMLIFrameElement>(null);
  const { html, height } = useMemo(() => build(source), [source]);
  useLayoutEffect(() => {
    if (frame.current) frame.current.srcdoc = html;
  }, [html]);
  return (
    <div>
      <div class="frame" style={{ height: `${Math.min(height, mostFrameHeight)}px` }}>
        {/* An empty sandbox grants nothing: no script, no origin, no form and no pop-up. */}
        <iframe ref={frame} sandbox="" title="Output" />
      </div>
      <details class="frame-source">
        <summary class="muted small">Shown with no scripts or links. See its source</summary>
        <TextBlock text={source} />
      </details>
    </div>
  );
}

/** The richest form of an output that can be shown safely. */
export function DisplayView({ display }: { display: Display }) {
  const textOf = (type: string) => (typeof display[type] === "string" ? display[type] : undefined);
  const html = textOf("text/html");
  if (html) return <Frame source={html} build={htmlDocument} />;
  const svg = textOf("image/svg+xml");
  if (svg) return <Frame source={svg} build={svgDocument} />;
  const bitmap = bitmapTypes.find(textOf);
  if (bitmap) {
    return (
      <figure>
        <img alt="Figure" src={`data:${bitmap};base64,${textOf(bitmap)}`} />
      </figure>
    );
  }
  if ("application/json" in display) return <JsonBlock value={display["application/json"]} />;
  const text = textOf("text/markdown") ?? textOf("text/plain");
  return text === undefined ? <JsonBlock value={display} /> : <TextBlock text={text} />;
}
