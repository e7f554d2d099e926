import pytest
from scene import CONTEXT, TOKEN, Server, local_guard

import mantlet
import mantlet.aio

# These need more than the build, so the Makefile names them.
collect_ignore = ["adapters", "wheels"]


@pytest.fixture(autouse=True)
def _without_the_developers_settings(monkeypatch):
    for name in ("MANTLET_URL", "MANTLET_TOKEN", "RUN_CONTINUATION_SECRET"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture(params=["local", "server"])
def where(request):
    return request.param


@pytest.fixture
def api(where, server):
    return mantlet if where == "local" else mantlet.connect(server.url, TOKEN)


@pytest.fixture
def aio(where, server):
    return mantlet.aio if where == "local" else mantlet.aio.connect(server.url, TOKEN)


@pytest.fixture
def guard(where, api, tmp_path):
    # With an agent of its own, no test meets another's approvals on the shared server.
    context = {**CONTEXT, "agent": {"id": tmp_path.name}}
    return local_guard(tmp_path) if where == "local" else api.Guard(context=context)
