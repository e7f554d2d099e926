"""HTML for a notebook, from what sandboxed code wrote.

A notebook runs an output's script with its user's rights, and even an image's address can carry
data out. So no markup passes through: it is parsed, and written anew from a few fixed tags and
escaped text.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from html import escape
from html.parser import HTMLParser
from typing import Any

WARNING = "background: rgba(255, 190, 0, 0.15)"
FAILURE = "background: rgba(255, 0, 0, 0.12)"
ASIDE = "opacity: 0.7"

# Without div, so that nothing can end the one that `output` puts around it.
_TAGS = {
    *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
    *("p", "pre", "blockquote", "ul", "ol", "li", "dl", "dt", "dd", "span"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "b", "strong", "i", "em", "code", "small", "sub", "sup"),
}
_EMPTY_TAGS = {"br", "hr"}
_SPANS = ("colspan", "rowspan")
_MAX_HTML_CHARACTERS = 1_000_000
_MAX_DEPTH = 64


def output(*parts: str) -> str:
    # MathJax would read text between dollar signs as TeX, which has links.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def text(content: str, style: str = "") -> str:
    if not content:
        return ""
    return f'<pre style="white-space: pre-wrap; {style}">{escape(content)}</pre>'


def bundle(content: Mapping[str, Any]) -> str:
    """The richest form that is safe."""
    forms = {mime: form for mime, form in content.items() if isinstance(form, str)}
    for mime in ("image/png", "image/jpeg"):
        if re.fullmatch(r"[A-Za-z0-9+/=\s]+", forms.get(mime, "")):
            return _image(mime, forms[mime])
    if "image/svg+xml" in forms:
        # In an <img>, an SVG runs no script and fetches nothing.
        return _image("image/svg+xml", base64.b64encode(forms["image/svg+xml"].encode()).decode())
    return _rewritten(forms.get("text/html", "")) or text(forms.get("text/plain", ""))


def _image(mime: str, encoded: str) -> str:
    return f'<div><img alt="Figure" src="data:{mime};base64,{encoded}"></div>'


def _rewritten(markup: str) -> str:
    """Empty if nothing would show, as for a chart that a script draws."""
    if len(markup) > _MAX_HTML_CHARACTERS:
        return ""
    rewriter = _Rewriter()
    try:
        # Some versions of the parser take quadratic time to close a text that ends inside a tag.
        rewriter.feed(markup + "<span>")
    except AssertionError:
        # That is how it refuses a malformed `<![`.
        return ""
    return rewriter.finish()


class _Rewriter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._open: list[str] = []
        self._is_in_code = False
        self._has_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_in_code = tag in ("script", "style")
        if tag in _EMPTY_TAGS:
            self._parts.append(f"<{tag}>")
        elif tag in _TAGS and len(self._open) < _MAX_DEPTH:
            spans = [f' {name}="{n}"' for name, n in attrs if name in _SPANS and _is_count(n)]
            self._parts.append(f"<{tag}{''.join(spans)}>")
            self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._is_in_code = False
        if tag in self._open:
            while self._close_innermost() != tag:
                pass

    def handle_data(self, data: str) -> None:
        if not self._is_in_code:
            self._parts.append(escape(data))
            self._has_text = self._has_text or bool(data.strip())

    def finish(self) -> str:
        while self._open:
            self._close_innermost()
        return "".join(self._parts) if self._has_text else ""

    def _close_innermost(self) -> str:
        tag = self._open.pop()
        self._parts.append(f"</{tag}>")
        return tag


def _is_count(value: str | None) -> bool:
    return re.fullmatch("[0-9]{1,4}", value or "") is not None
