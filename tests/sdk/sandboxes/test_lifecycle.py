from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import mantlet


def test_it_has_what_it_was_made_with(served):
    options = {"name": "made", "ttl_seconds": 60, "metadata": {"user_id": 7}}
    with served.Sandbox.create(**options, limits={"memory_bytes": 256 << 20}) as made:
        found = served.Sandbox.get(made.id)
    assert isinstance(found, mantlet.Sandbox)
    assert (found.name, found.language, found.state) == ("made", "python", "running")
    assert (found.metadata, found.limits["memory_bytes"]) == ({"user_id": 7}, 256 << 20)
    assert timedelta(seconds=60) <= found.expires_at - found.created_at < timedelta(seconds=120)
    assert found.created_at.utcoffset() == timedelta(0)


def test_leaving_the_block_deletes_it_and_nothing_else_does(served):
    kept = served.Sandbox.create().id
    with pytest.raises(ZeroDivisionError), served.Sandbox.get(kept) as box:
        _ = 1 / 0
    with pytest.raises(mantlet.NotFoundError, match=kept) as raised:
        served.Sandbox.get(kept)
    assert (raised.value.code, raised.value.status) == ("sandbox.not_found", 404)
    box.delete()


def test_callers_that_race_for_a_name_get_one_sandbox(served):
    name = "chat 42 &state=x/é+"
    with ThreadPoolExecutor(8) as pool:
        boxes = list(pool.map(served.Sandbox.get_or_create, [name] * 8))
    assert len({box.id for box in boxes}) == 1
    with boxes[0], pytest.raises(mantlet.ConflictError):
        served.Sandbox.create(name=name)


@pytest.mark.parametrize("name", [None, ""])
def test_no_name_does_not_give_any_sandbox(served, box, name):
    with pytest.raises(ValueError, match="name"):
        served.Sandbox.get_or_create(name)


def test_lists_are_filtered_and_paged(served, monkeypatch):
    sandboxes = mantlet.Sandbox.bound_to(served.client_as(role="agent", tenant="lists"))
    first, second, third = (sandboxes.create(name=name) for name in "abc")
    second.hibernate()

    def names(**query):
        return [box.name for box in sandboxes.list(**query)]

    assert names(state="hibernated") == ["b"]
    assert names(name="a", language="python") == ["a"]
    page = sandboxes.list(page_size=2)
    assert [box.id for box in page] == [third.id, second.id]
    rest = sandboxes.list(page_size=2, page_token=page.next_page_token)
    assert ([box.id for box in rest], rest.next_page_token) == ([first.id], None)
    monkeypatch.setattr("mantlet.sandboxes.handle._MAX_PAGE_SIZE", 2)
    assert names() == ["c", "b", "a"]


def test_update_hibernate_and_refresh(box):
    box.execute("x = 1")
    box.update(name="renamed", ttl_seconds=99)
    box.hibernate()
    assert (box.name, box.ttl_seconds, box.state) == ("renamed", 99, "hibernated")
    assert box.execute("x").text == "1"
    box.refresh()
    assert (box.state, box.executions) == ("running", 2)


def test_forks_and_snapshots_keep_their_own_state(served, box):
    box.execute("x = 1")
    snapshot = box.snapshot(name="before")
    with box.fork() as fork:
        box.execute("x = 2")
        assert (fork.execute("x").text, fork.source) == ("1", box.id)
    box.delete()

    assert [each.id for each in served.Sandbox.list_snapshots(name="before")] == [snapshot.id]
    with served.Sandbox.create(snapshot=served.Sandbox.get_snapshot(snapshot.id)) as restored:
        assert restored.execute("x").text == "1"
    served.Sandbox.delete_snapshot(snapshot)
    with pytest.raises(mantlet.NotFoundError):
        served.Sandbox.create(snapshot=snapshot.id)


def test_an_unknown_option_names_the_nearest(served, box):
    for mistake, nearest in [
        (lambda: served.Sandbox.create(ttl=5), "ttl_seconds"),
        (lambda: served.Sandbox.create(limits={"memoryBytes": 1}), "memory_bytes"),
        (lambda: served.Sandbox.list(stat="running"), "state"),
        (lambda: box.execute("", timeout=5), "timeout_ms"),
    ]:
        with pytest.raises(TypeError, match=f"Did you mean {nearest}"):
            mistake()
    with pytest.raises(ValueError, match="python"):
        served.Sandbox.create(language="pyton")


def test_an_id_cannot_name_another_route(served, box):
    with pytest.raises(mantlet.NotFoundError):
        served.Sandbox.get(f"{box.id}?x=1 HTTP/1.1\r\n")
    with pytest.raises(ValueError, match="not an id"):
        served.Sandbox.get("")
