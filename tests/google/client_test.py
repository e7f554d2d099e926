"""Runs under both major versions of google-cloud-aiplatform, each of which has two clients."""

import json
import random
from importlib.metadata import version

import agentplatform
import pytest
import vertexai
from google.genai.errors import ClientError, ServerError

pytestmark = pytest.mark.filterwarnings("ignore:The vertexai.Client class is deprecated")

CODE_SPEC = {"code_execution_environment": {}}


class Client:
    """One set of names for what 2.x has renamed."""

    def __init__(self, package, **options):
        self.client = package.Client(**options)
        if package is agentplatform and version("google-cloud-aiplatform").startswith("2."):
            self.engines = self.client.runtimes
            self.sandboxes = self.client.sandboxes
        else:
            self.engines = self.client.agent_engines
            self.sandboxes = self.engines.sandboxes

    def new_engine(self):
        return self.engines.create().api_resource.name

    def new_sandbox(self, engine, spec=CODE_SPEC, **config):
        return self.sandboxes.create(name=engine, spec=spec, config=config).response

    def execute(self, sandbox, code, files=None):
        """The result, and the files by name."""
        uploads = [{"name": name, "content": content} for name, content in (files or {}).items()]
        inputs = {"code": code, "files": uploads}
        first, *others = self.sandboxes.execute_code(name=sandbox.name, input_data=inputs).outputs
        made = {each.metadata.attributes["file_name"].decode(): each.data for each in others}
        return json.loads(first.data), made

    def printed(self, sandbox, code):
        result, _ = self.execute(sandbox, code)
        assert (result["exit_status_int"], result["msg_err"]) == (0, "")
        return result["msg_out"].strip()


@pytest.fixture(scope="module", params=[vertexai, agentplatform], ids=lambda each: each.__name__)
def package(request):
    return request.param


@pytest.fixture(scope="module")
def client(package, server):
    return Client(package, **server.client_options())


@pytest.fixture
def engine(client):
    name = client.new_engine()
    yield name
    client.engines.delete(name=name, force=True)


def refusal_of(call, **arguments):
    with pytest.raises((ClientError, ServerError)) as raised:
        call(**arguments)
    return raised.value.code, raised.value.status


def test_engines_are_made_changed_listed_and_deleted(client):
    config = {"display_name": "first", "description": "d", "labels": {"team_name": "a"}}
    name = client.engines.create(config=config).api_resource.name
    client.engines.update(name=name, config={"display_name": "the second"})
    found = client.engines.get(name=name).api_resource
    assert (found.display_name, found.description) == ("the second", "d")
    assert found.labels == {"team_name": "a"}
    listed = client.engines.list(config={"filter": 'display_name="the second"'})
    assert [each.api_resource.name for each in listed] == [name]

    client.engines.delete(name=name)
    assert refusal_of(client.engines.get, name=name) == (404, "NOT_FOUND")


def test_sandboxes_are_made_listed_and_deleted(client, engine):
    made = [client.new_sandbox(engine, display_name=name, ttl="3600s") for name in "aba"]
    first = client.sandboxes.get(name=made[0].name)
    assert (first.display_name, first.state.value) == ("a", "STATE_RUNNING")
    assert first.spec.code_execution_environment.code_language.value == "LANGUAGE_PYTHON"
    assert (first.expire_time - first.update_time).total_seconds() == 3600
    listed = client.sandboxes.list(name=engine, config={"page_size": 1, "filter": "display_name=a"})
    assert [each.name for each in listed] == [made[2].name, first.name]

    client.sandboxes.delete(name=first.name)
    assert refusal_of(client.sandboxes.get, name=first.name) == (404, "NOT_FOUND")


def test_an_analysis_goes_on_after_an_error_and_a_restart(client, engine, server):
    sandbox = client.new_sandbox(engine)
    sales = {"data/ventes é.csv": b"month,total\n1,10\n2,32\n"}
    client.execute(sandbox, "import pandas as pd; df = pd.read_csv('data/ventes é.csv')", sales)
    failure, _ = client.execute(sandbox, "df.profit")
    assert failure["exit_status_int"] == 106
    assert "AttributeError" in failure["msg_err"]

    server.restart()
    result, files = client.execute(sandbox, "df.plot(); print(df.total.sum())")
    assert (result["msg_out"], result["msg_err"]) == ("42\n", "")
    assert files["figure-3-1.png"].startswith(b"\x89PNG")


def test_javascript_keeps_its_variables_through_a_restart(client, engine, server):
    spec = {"code_execution_environment": {"code_language": "LANGUAGE_JAVASCRIPT"}}
    sandbox = client.new_sandbox(engine, spec)
    assert sandbox.spec.code_execution_environment.code_language.value == "LANGUAGE_JAVASCRIPT"
    client.execute(
        sandbox, "const rows = JSON.parse(fs.readFileSync('in', 'utf8'))", {"in": b"[6, 7]"}
    )

    server.restart()
    result, files = client.execute(
        sandbox, "console.log(rows[0] * rows[1]); fs.writeFileSync('out', 'é')"
    )
    assert (result["msg_out"], result["msg_err"], files) == ("42\n", "", {"out": "é".encode()})


def test_bytes_go_in_and_out_unchanged(client, engine):
    content = random.Random(1).randbytes(1_000_001)
    code = "open('out', 'wb').write(open('in', 'rb').read()[::-1])"
    _, files = client.execute(client.new_sandbox(engine), code, {"in": content})
    assert files == {"out": content[::-1]}


def test_a_snapshot_starts_an_independent_sandbox(client, engine):
    source = client.new_sandbox(engine)
    client.printed(source, "x = [1]")
    snapshots = client.sandboxes.snapshots
    snapshot = snapshots.create(
        source_sandbox_environment_name=source.name, config={"owner": "ann", "ttl": "600s"}
    ).response
    assert snapshot.source_sandbox_environment == source.name
    copy = client.new_sandbox(engine, None, sandbox_environment_snapshot=snapshot.name, owner="ann")
    assert client.printed(copy, "x.append(2); print(x)") == "[1, 2]"
    assert client.printed(source, "print(x)") == "[1]"

    assert [each.name for each in snapshots.list(name=engine)] == [snapshot.name]
    snapshots.delete(name=snapshot.name)
    assert refusal_of(snapshots.get, name=snapshot.name) == (404, "NOT_FOUND")


def test_a_token_works_as_an_api_key(package, server):
    keyed = Client(package, api_key=server.token, http_options={"base_url": server.url})
    assert keyed.printed(keyed.new_sandbox(keyed.new_engine()), "print(1)") == "1"


def test_refusals_are_the_clients_own_errors(package, server, client, engine):
    unknown = Client(package, **server.client_options("wrong"))
    assert refusal_of(unknown.engines.get, name=engine) == (401, "UNAUTHENTICATED")
    stranger = Client(package, **server.client_options(server.new_token("--tenant", "other")))
    assert refusal_of(stranger.engines.get, name=engine) == (404, "NOT_FOUND")
    assert refusal_of(client.new_sandbox, engine=engine, ttl="soon") == (400, "INVALID_ARGUMENT")
