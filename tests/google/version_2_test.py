"""What only google-cloud-aiplatform 2.x has."""

import json

import agentplatform
import pytest
from google.genai.errors import ClientError, ServerError


@pytest.fixture(scope="module")
def client(server):
    return agentplatform.Client(**server.client_options())


@pytest.fixture
def sandbox(client):
    engine = client.runtimes.create().api_resource.name
    spec = {"code_execution_environment": {}}
    return client.sandboxes.create(name=engine, spec=spec).response.name


def test_a_paused_sandbox_keeps_its_variables(client, sandbox):
    def execute(code):
        reply = client.sandboxes.execute_code(name=sandbox, input_data={"code": code})
        return json.loads(reply.outputs[0].data)["msg_out"]

    execute("x = 1")
    assert client.sandboxes.pause(name=sandbox).response.state.value == "STATE_PAUSED"
    with pytest.raises(ClientError, match="FAILED_PRECONDITION"):
        execute("print(x)")
    assert client.sandboxes.resume(name=sandbox).response.state.value == "STATE_RUNNING"
    assert execute("print(x)") == "1\n"


def test_execute_bash_is_refused_with_the_alternative(client, sandbox):
    with pytest.raises(ServerError, match=r"UNIMPLEMENTED.*subprocess"):
        client.sandboxes.execute_bash(name=sandbox, command="ls")
