import base64

import pytest

PLOT = "import matplotlib.pyplot as plt\nfig, ax = plt.subplots(figsize=(1, 1))\n"
ENDINGS = {
    "": 1,
    "plt.show()": 1,
    "plt.show(block=False)\nplt.plot([1])": 2,
    "fig.show()": 1,
    "fig": 1,
    "display(fig)": 1,
    "plt.show()\nfig": 1,
    "plt.savefig('a.png')\nplt.show()": 1,
    "plt.savefig('a.png')\nplt.close()": 0,
    "plt.switch_backend('svg')\nplt.show()": 1,
}


@pytest.mark.parametrize("preload", [(), ("matplotlib",)])
def test_each_figure_comes_back_once(make_sandbox, preload):
    sandbox = make_sandbox(preload=preload)
    sandbox.run("import matplotlib.pyplot")
    for ending, count in ENDINGS.items():
        reply = sandbox.run(PLOT + ending)
        assert (reply.get("error"), reply["stderr"]) == (None, ""), ending
        pictures = [base64.b64decode(each["image/png"])[:4] for each in reply["displays"]]
        assert pictures == [b"\x89PNG"] * count, ending
        assert sandbox.run("1")["displays"] == []


def test_a_figure_that_cannot_be_drawn_fails_one_cell(science):
    assert science.run(PLOT + r"ax.set_title(r'$\nonsense$')")["error"]["name"] == "ValueError"
    assert science.value("plt.get_fignums()") == "[]"


def test_preload_names_what_is_missing_and_leaves_no_trace(make_sandbox):
    sandbox = make_sandbox(preload=("numpy", "absent", "pandas", "matplotlib.pyplot"))
    assert sandbox.missing == ["absent"]
    assert (sandbox.home / "stderr").read_text() == ""
    reply = sandbox.run("import pandas\npandas.DataFrame({'a': [1]})")
    assert (set(reply["result"]), reply["displays"]) == ({"text/plain", "text/html"}, [])
