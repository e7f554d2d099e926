"""What blocking and asyncio Approvals have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from mantlet._options import to_wire
from mantlet.guard.records import Approval
from mantlet.sandboxes import Page

if TYPE_CHECKING:
    from mantlet.guard.base import BaseGuard


class ApprovalQuery(TypedDict, total=False):
    # By default `pending`. It may be `all`.
    status: str | None
    page_size: int | None
    page_token: str | None


class Verdict(TypedDict, total=False):
    reason: str | None
    # {id, roles?}. On a server, the token says.
    approver: Mapping[str, Any] | None


class Inbox:
    def __init__(self, guard: BaseGuard) -> None:
        self._gate = guard._gate
        self._io = guard._io

    async def _list(self, query: ApprovalQuery) -> Page[Approval]:
        page = await self._gate.operate(self._io, "approvals.list", to_wire(query, ApprovalQuery))
        return Page(map(Approval.of, page["items"]), page.get("nextPageToken"))

    async def _act(self, verb: str, approval_id: str, verdict: Verdict) -> Approval:
        given = {"id": approval_id, **to_wire(verdict, Verdict)}
        return Approval.of(await self._gate.operate(self._io, f"approvals.{verb}", given))
