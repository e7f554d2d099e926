import re
import subprocess
from pathlib import Path

from scene import environment, output_of

from mantlet._program import program_path

README = Path(__file__).parents[2] / "README.md"


def test_the_sample_runs_and_a_later_process_finds_its_variable(tmp_path, monkeypatch):
    (sample,) = re.findall(r"^```python\n(.*?)^```", README.read_text(), re.DOTALL | re.MULTILINE)
    later = (
        "import mantlet; print(mantlet.Sandbox.get_or_create('chat-42').execute('len(df)').text)"
    )
    state = {"MANTLET_STATE_DIR": str(tmp_path / "state")}
    monkeypatch.chdir(tmp_path)

    for program, expected in ((sample, "7"), (later, "2")):
        try:
            assert output_of(program, **state) == expected
        finally:
            stop = [program_path(), "connect", "--stop"]
            subprocess.run(stop, env=environment(**state), check=True)
