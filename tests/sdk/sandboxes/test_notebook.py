import base64
from html.parser import HTMLParser

import pytest

from mantlet.sandboxes import Display

HARMLESS_TAGS = {"div", "pre", "img", "span", "p", "b", "table", "thead", "tbody", "tr", "th", "td"}


class Page(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def named(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]


def assert_is_inert(page):
    for tag, attributes in page.elements:
        assert tag in HARMLESS_TAGS
        assert set(attributes) <= {"class", "style", "alt", "src", "colspan", "rowspan"}
        assert attributes.get("src", "data:image/").startswith("data:image/")
        assert "alert" not in attributes.get("style", "") + attributes.get("colspan", "")


def test_a_table_and_a_figure_are_shown(box):
    out = box.execute("""import pandas as pd
print('loaded')
frame = pd.DataFrame({('sales', 'a'): [1, 2], ('sales', '<b>'): [3, 4]})
frame.plot()
frame""")
    page = Page(out.raise_for_status())
    assert_is_inert(page)
    assert (len(page.named("td")), {"colspan": "2"} in page.named("th")) == (4, True)
    assert "loaded" in page.text
    assert "<b>" in page.text
    assert "vertical-align" not in page.text
    (image,) = page.named("img")
    assert base64.b64decode(image["src"].partition(",")[2]) == out.displays[0].png
    assert out.displays[0].png.startswith(b"\x89PNG")


def test_all_that_code_can_write_stays_text(box):
    script = "<img src=x onerror=alert(1)>"
    out = box.execute(f"""import sys
text = {script!r}
print(text); print(text, file=sys.stderr); display(text); open(text, 'w').close()
raise ValueError(text)""")
    page = Page(out)
    assert_is_inert(page)
    assert page.text.count(script) == 5


@pytest.mark.parametrize(
    "markup",
    [
        "a<script>alert(1)</script>",
        "<p onclick='alert(1)' style='background: url(//alert)'>a",
        "<a href='javascript:alert(1)'>a</a><iframe srcdoc='x'></iframe><form><button>",
        "a<img src='https://elsewhere.invalid/?secret'><link rel=stylesheet href=//x>",
        "a<svg><style><img src=x onerror=alert(1)></style></svg>",
        "a<noscript><p title='</noscript><img src=x onerror=alert(1)>'>",
        "<table><td colspan='1\" onclick=\"alert(1)'>a",
        "</div></div>a &lt;script&gt;alert(1)&lt;/script&gt; <!--><script>alert(1)</script>-->",
        "a<![x[<script>alert(1)</script>",
        "<b>" * 100_000 + "a",
        "a" + "<a " * 100_000,
    ],
    ids=range(11),
)
def test_html_is_written_anew_with_nothing_active(markup):
    display = Display({"text/html": markup, "text/plain": "a"})
    assert_is_inert(Page(display))
    assert Page(display).text.startswith("a")
    assert display._repr_html_().count("</div>") == 1


@pytest.mark.parametrize(
    "content",
    [
        {"text/html": "<div id=chart></div><script>alert(1)</script>"},
        {"application/javascript": "alert(1)"},
        {"text/markdown": "[a](javascript:alert(1))"},
        {"image/png": 'AAAA" onerror="alert(1)'},
        {"text/html": ["not text"]},
    ],
)
def test_what_cannot_be_shown_safely_falls_back_to_its_text(content):
    page = Page(Display({**content, "text/plain": "plain"}))
    assert ([tag for tag, _ in page.elements], page.text) == (["div", "pre"], "plain")


def test_an_svg_is_only_an_image():
    page = Page(Display({"image/svg+xml": "<svg onload='alert(1)'/>"}))
    assert_is_inert(page)
    assert page.named("img")[0]["src"].startswith("data:image/svg+xml;base64,")
