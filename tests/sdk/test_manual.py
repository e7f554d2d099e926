import json
import re
from pathlib import Path

from scene import POLICY, output_of

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_examples_run_one_after_another(tmp_path):
    # Those that are marked `py` need a server or a model.
    examples = re.findall(r"^```python\n(.*?)^```", MANUAL.read_text(), re.DOTALL | re.MULTILINE)
    (tmp_path / "policy.yaml").write_text(json.dumps(POLICY))
    (tmp_path / "work").mkdir()
    program = "\n".join([f"import os; os.chdir({str(tmp_path)!r})", *examples, "print(last.value)"])
    assert output_of(program, MANTLET_STATE_DIR=str(tmp_path / "state")) == "refunded 500"
