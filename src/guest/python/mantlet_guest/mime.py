"""Asks an object for its representations, by Jupyter's protocol."""

import base64
import json
from contextlib import suppress

Bundle = dict[str, object]

_METHODS = {
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "image/svg+xml": "_repr_svg_",
    "image/png": "_repr_png_",
    "image/jpeg": "_repr_jpeg_",
    "application/pdf": "_repr_pdf_",
    "application/json": "_repr_json_",
    "application/javascript": "_repr_javascript_",
}
_MAX_JSON_DEPTH = 32


def bundle_of(value: object) -> Bundle:
    offered = _ask(value, "_repr_mimebundle_", include=None, exclude=None)
    bundle = normalized(offered) if isinstance(offered, dict) else {}
    for mime, method in _METHODS.items():
        if mime not in bundle:
            bundle.update(normalized({mime: _ask(value, method)}))
    if "text/plain" not in bundle:
        bundle["text/plain"] = valid_text(repr(value))
    return bundle


def normalized(offered: Bundle) -> Bundle:
    """Keeps what can travel as JSON: text, binary as base64, and data for the JSON types."""
    bundle: Bundle = {}
    for mime, content in offered.items():
        if isinstance(mime, str) and content is not None:
            with suppress(TypeError, ValueError, RecursionError):
                bundle[valid_text(mime)] = _plain(mime, content)
    return bundle


def valid_text(text: str) -> str:
    return str.encode(text, "utf-8", "backslashreplace").decode()


def _ask(value: object, method: str, **arguments: None) -> object:
    # Asking the type passes over classes, and over proxies that claim every attribute.
    if not hasattr(type(value), method):
        return None
    try:
        answer = getattr(value, method)(**arguments)
    except Exception:
        return None
    has_metadata = isinstance(answer, tuple) and len(answer) == 2
    return answer[0] if has_metadata else answer


def _plain(mime: str, content: object) -> object:
    if isinstance(content, str):
        return valid_text(content)
    if isinstance(content, bytes | bytearray):
        if mime.startswith("text/") or mime.endswith(("+xml", "json")):
            return content.decode(errors="replace")
        return base64.b64encode(content).decode()
    if not mime.endswith("json"):
        raise TypeError(f"{mime} needs text or bytes")
    text = json.dumps(content, ensure_ascii=False, allow_nan=False)
    data = json.loads(text.encode(errors="replace"))
    _check_depth(data, _MAX_JSON_DEPTH)
    return data


def _check_depth(data: object, allowed: int) -> None:
    if isinstance(data, dict | list):
        if allowed == 0:
            raise ValueError("nested too deeply")
        for child in data.values() if isinstance(data, dict) else data:
            _check_depth(child, allowed - 1)
