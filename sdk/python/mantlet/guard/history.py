"""What blocking and asyncio Runs have in common."""

from __future__ import annotations

from typing import Any, TypedDict

from mantlet._options import to_wire
from mantlet.guard.inbox import Records
from mantlet.guard.records import StoredRun, Timeline
from mantlet.sandboxes import Page


class RunQuery(TypedDict, total=False):
    status: str | None
    # A server takes neither of these two. With the status `running`.
    abandoned: bool | None
    # With the status `interrupted`: only those whose inbox items have been decided.
    decided: bool | None
    page_size: int | None
    page_token: str | None


class History(Records):
    async def _list(self, query: RunQuery) -> Page[StoredRun]:
        page = await self._operate("runs.list", to_wire(query, RunQuery))
        return Page(map(StoredRun.of, page["items"]), page.get("nextPageToken"))

    async def _act(self, verb: str, run_id: str) -> StoredRun:
        return StoredRun.of(await self._operate(f"runs.{verb}", {"id": run_id}))

    async def _timeline(self, run_id: str) -> Timeline:
        page = await self._operate("runs.timeline", {"id": run_id})
        source = page.get("source")
        items: list[dict[str, Any]] = page["items"]
        while token := page.get("nextPageToken"):
            page = await self._operate("runs.timeline", {"id": run_id, "pageToken": token})
            items += page["items"]
        return Timeline(source, items)
