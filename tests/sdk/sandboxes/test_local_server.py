import asyncio
import json
import subprocess

import pytest
from scene import PLAIN

import mantlet
import mantlet.aio
from mantlet._program import program_path


def stop_server():
    subprocess.run([program_path(), "connect", "--stop"], check=True)


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MANTLET_URL", raising=False)
    monkeypatch.setenv("MANTLET_TOKEN", "ignored without a URL")
    monkeypatch.setenv("MANTLET_STATE_DIR", str(tmp_path / "state"))
    path = tmp_path / "mantlet.yaml"
    path.write_text(json.dumps(PLAIN))
    yield path
    monkeypatch.chdir(tmp_path)
    stop_server()


def test_a_server_starts_and_starts_again_with_the_first_configuration(config, monkeypatch):
    box = mantlet.Sandbox.create()
    box.execute("x = 1")
    stop_server()
    elsewhere = config.parent / "cloned"
    elsewhere.mkdir()
    (elsewhere / "mantlet.yaml").write_text("not: valid")
    monkeypatch.chdir(elsewhere)
    assert box.execute("x").text == "1"


def test_tasks_that_begin_together_share_a_server(config):
    async def main():
        return await asyncio.gather(*(mantlet.aio.Sandbox.create() for _ in range(5)))

    made = asyncio.run(main())
    assert {box.id for box in mantlet.Sandbox.list()} == {box.id for box in made}


def test_a_bad_configuration_is_reported_and_can_be_mended(config):
    config.write_text("sandbx: {}")
    with pytest.raises(mantlet.ServerConnectionError, match="sandbx"):
        mantlet.Sandbox.list()
    config.write_text(json.dumps(PLAIN))
    assert mantlet.Sandbox.list() == []
