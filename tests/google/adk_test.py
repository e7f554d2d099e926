"""ADK's own agent loop, with a scripted model and AgentEngineSandboxCodeExecutor."""

import asyncio

import agentplatform
import pytest
from google.adk.agents import LlmAgent
from google.adk.code_executors import AgentEngineSandboxCodeExecutor
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types

pytestmark = pytest.mark.filterwarnings("ignore:Using a static sandbox_resource_name")


class Echo(BaseLlm):
    """Writes the code that the user dictates, and then repeats what it is told of the result."""

    model: str = "echo"

    async def generate_content_async(self, llm_request, stream=False):
        heard = "".join(part.text or "" for part in llm_request.contents[-1].parts)
        _, is_dictation, code = heard.partition("Run: ")
        text = f"```python\n{code}\n```" if is_dictation else heard.replace("```", "")
        yield LlmResponse(content=types.ModelContent(text))


class Chat:
    def __init__(self, server, **executor_options):
        class MantletExecutor(AgentEngineSandboxCodeExecutor):
            def _get_api_client(self):
                return agentplatform.Client(**server.client_options())

        agent = LlmAgent(
            name="analyst", model=Echo(), code_executor=MantletExecutor(**executor_options)
        )
        self.runner = InMemoryRunner(agent)
        self.runner.auto_create_session = True

    def run(self, code, *attachments, session="first"):
        """What the model heard of the code's result."""
        message = types.UserContent([*attachments, f"Run: {code}"])

        async def converse():
            events = self.runner.run_async(user_id="ann", session_id=session, new_message=message)
            return [event async for event in events]

        return asyncio.run(converse())[-1].content.parts[0].text

    def artifact(self, name):
        load = self.runner.artifact_service.load_artifact
        place = {"app_name": self.runner.app_name, "user_id": "ann", "session_id": "first"}
        return asyncio.run(load(filename=name, **place)).inline_data


@pytest.fixture(scope="module")
def client(server):
    return agentplatform.Client(**server.client_options())


@pytest.fixture
def engine(client):
    return client.runtimes.create().api_resource.name


def test_each_session_gets_a_sandbox_that_survives_a_restart(server, client, engine):
    chat = Chat(server, agent_engine_resource_name=engine)
    chat.run("x = 6")
    server.restart()
    assert "42" in chat.run("print(x * 7)")
    assert "NameError" in chat.run("print(x * 7)", session="second")
    assert len(list(client.sandboxes.list(name=engine))) == 2


def test_a_deleted_sandbox_is_replaced(server, client, engine):
    chat = Chat(server, agent_engine_resource_name=engine)
    chat.run("x = 6")
    [sandbox] = client.sandboxes.list(name=engine)
    client.sandboxes.delete(name=sandbox.name)
    assert "False" in chat.run("print('x' in globals())")


def test_sessions_share_a_named_sandbox(server, client, engine):
    sandbox = client.sandboxes.create(name=engine, spec={"code_execution_environment": {}})
    chat = Chat(server, sandbox_resource_name=sandbox.response.name)
    chat.run("x = 6")
    assert "42" in chat.run("print(x * 7)", session="second")


def test_an_executor_with_no_names_makes_its_own_engine(server, client):
    before = len(list(client.runtimes.list()))
    assert "42" in Chat(server).run("print(6 * 7)")
    assert len(list(client.runtimes.list())) == before + 1


def test_figures_and_files_become_artifacts(server, engine):
    chat = Chat(server, agent_engine_resource_name=engine)
    code = """import matplotlib.pyplot as plt, pathlib
plt.plot([1, 2]); plt.show()
for name in 'out.csv', 'out.json', 'unknown': pathlib.Path(name).write_text('1')
print(6 * 7)"""
    assert "42" in chat.run(code)
    figure = chat.artifact("figure-1-1.png")
    assert (figure.mime_type, figure.data[:4]) == ("image/png", b"\x89PNG")
    assert chat.artifact("out.csv").mime_type == "text/csv"
    assert [chat.artifact(name).data for name in ("out.csv", "out.json", "unknown")] == [b"1"] * 3


def test_an_attached_table_reaches_the_sandbox(server, engine):
    chat = Chat(server, agent_engine_resource_name=engine, optimize_data_file=True)
    table = types.Part.from_bytes(data=b"total\n10\n32\n", mime_type="text/csv")
    chat.run("pass", table)
    code = "import glob, pandas; print(pandas.read_csv(*glob.glob('*.csv')).total.sum())"
    assert "42" in chat.run(code)
