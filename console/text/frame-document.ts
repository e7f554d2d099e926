// Turns an agent's HTML or SVG into the document of a sandboxed frame. Each of three walls would
// stop a script: the frame's sandbox, its content security policy, and this rebuilding from a list
// of harmless elements. Only the rebuilding stops links and DNS prefetches.

import { splitAtHidden } from "./hidden-characters.ts";

// bundle.ts fills these in, from styles/frame.css.
declare const FRAME_STYLE: string;
declare const FRAME_STYLE_HASH: string;

interface HtmlPolicy {
  createHTML(html: string): string;
}
declare const trustedTypes: { createPolicy(name: string, rules: HtmlPolicy): HtmlPolicy };

// The page's only way to turn text into markup.
const asItIs: HtmlPolicy = { createHTML: (html) => html };
const policy =
  "trustedTypes" in globalThis ? trustedTypes.createPolicy("output-frame", asItIs) : asItIs;

const words = (list: string) => new Set(list.split(" "));
const blocks = words("blockquote caption dd dt h1 h2 h3 h4 h5 h6 hr li p pre summary br tr");
const kept = new Set([
  ...blocks,
  ...words("b code del div dl em figcaption figure i ins kbd ol s samp small span strong sub sup"),
  ...words("col colgroup table tbody td tfoot th thead u ul"),
]);
const dropped = words("script style template noscript iframe object embed title");
const empty = words("br col hr");

const rowHeight = 30;
const margins = 28;
const imageHeight = 360;

export interface FrameDocument {
  /** For `srcdoc`. */
  html: string;
  /** An estimate in pixels, since a sandboxed frame cannot be measured. */
  height: number;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function visibleText(text: string): string {
  // Tables pad their cells with no-break spaces.
  const pieces = splitAtHidden(text.replaceAll("\u00a0", " "), true).map(escaped);
  return pieces.map((piece, index) => (index % 2 === 0 ? piece : `<mark>${piece}</mark>`)).join("");
}

/** As an image, an SVG keeps its styles, and can neither run a script nor load anything. */
function svgImage(svg: string): string {
  const namespace = /<svg[^<>]*\sxmlns=/.test(svg) ? "" : ' xmlns="http://www.w3.org/2000/svg"';
  const whole = svg.toWellFormed().replace("<svg", `<svg${namespace}`);
  return `<img alt="Figure" src="data:image/svg+xml,${encodeURIComponent(whole)}">`;
}

function rebuilt(node: Node): string {
  if (node instanceof Text) return visibleText(node.data);
  if (!(node instanceof Element) || dropped.has(node.localName)) return "";
  const name = node.localName;
  if (name === "svg") {
    const svg = new XMLSerializer().serializeToString(node);
    return svgImage(svg.replaceAll(" data-style=", " style="));
  }
  if (name === "img") {
    const source = node.getAttribute("src") ?? "";
    if (source.startsWith("data:image/")) return `<img alt="Figure" src="${escaped(source)}">`;
    return "<mark>image not loaded</mark>";
  }
  const children = Array.from(node.childNodes, rebuilt).join("");
  if (!kept.has(name)) return children;
  if (empty.has(name)) return `<${name}>`;
  const spans =
    node instanceof HTMLTableCellElement ? ` colspan=${node.colSpan} rowspan=${node.rowSpan}` : "";
  return `<${name}${spans}>${children}</${name}>`;
}

/** The page's policy would block styles and handlers anyway, but would report each one as it is parsed. */
function disarmed(html: string): string {
  return html
    .replace(/<(\/?)style\b/gi, "<$1template")
    .replace(/<(?:base|link|meta)\b/gi, "<wbr")
    .replace(/<[a-z][^<>]*>/gi, (tag) => tag.replace(/\s(style|on\w+)(?=\s*=)/gi, " data-$1"));
}

function framed(body: string, height: number): FrameDocument {
  const rules = `default-src 'none'; img-src data:; style-src ${FRAME_STYLE_HASH}`;
  const html = `<!doctype html><html lang="en"><title>Output</title>
<meta http-equiv="Content-Security-Policy" content="${rules}">
<style>${FRAME_STYLE}</style><body>${body}`;
  return { html: policy.createHTML(html), height: height + margins };
}

export function htmlDocument(html: string): FrameDocument {
  const source = policy.createHTML(disarmed(html));
  const { body } = new DOMParser().parseFromString(source, "text/html");
  const rows = body.querySelectorAll([...blocks].join()).length;
  const images = body.querySelectorAll("svg, img[src^='data:']").length;
  const text = Array.from(body.childNodes, rebuilt).join("");
  return framed(text, Math.max(rows, 1) * rowHeight + images * imageHeight);
}

export function svgDocument(svg: string): FrameDocument {
  const [, amount, unit] = /<svg[^<>]*\sheight=["']([\d.]+)(pt|px|)["']/.exec(svg) ?? [];
  const height = Number(amount ?? imageHeight) * (unit === "pt" ? 4 / 3 : 1);
  return framed(svgImage(svg), height || imageHeight);
}
