import os
import subprocess
import sys
from pathlib import Path

from scene import PACKAGE_ROOT

EXAMPLE = Path(__file__).parents[3] / "examples/analysis"


def test_the_analysis_carries_on_after_a_restart(tmp_path):
    # As a spreadsheet saves it.
    table = (EXAMPLE / "sales.csv").read_text() + "\n"
    (tmp_path / "saved.csv").write_text(table, encoding="utf-8-sig", newline="\r\n")
    printed = subprocess.check_output(
        [sys.executable, EXAMPLE / "main.py", "--csv", "saved.csv"],
        cwd=tmp_path,
        # There is no Python on this PATH, so the sandbox's must be the caller's.
        env={**os.environ, "PYTHONPATH": PACKAGE_ROOT, "PATH": str(tmp_path)},
        text=True,
    )
    assert "36 orders, of which 1 without units" in printed
    assert "hibernated after 3 executions" in printed
    assert "South grew most" in printed
    assert (tmp_path / "revenue.png").read_bytes().startswith(b"\x89PNG")
