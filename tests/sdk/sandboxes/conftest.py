import pytest
from sandboxes.served import COMMANDS, POLICY
from scene import Server


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served"), POLICY, commands=COMMANDS) as server:
        yield server


@pytest.fixture
def box(served):
    with served.Sandbox.create() as sandbox:
        yield sandbox
