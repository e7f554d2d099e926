"""The guard, for asyncio."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mantlet._http import ASYNCIO
from mantlet.guard.base import BaseGuard
from mantlet.guard.inbox import ApprovalQuery, Inbox, Verdict
from mantlet.guard.records import Approval, Decision, Filtered
from mantlet.sandboxes import Page

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Approvals(Inbox):
    """The calls that wait for a person, from every process that shares the store."""

    async def list(self, **query: Unpack[ApprovalQuery]) -> Page[Approval]:
        """One page, newest first."""
        return await self._list(query)

    async def get(self, approval_id: str) -> Approval:
        return await self._act("get", approval_id, {})

    async def approve(self, approval_id: str, **verdict: Unpack[Verdict]) -> Approval:
        return await self._act("approve", approval_id, verdict)

    async def deny(self, approval_id: str, **verdict: Unpack[Verdict]) -> Approval:
        return await self._act("deny", approval_id, verdict)


class Guard(BaseGuard):
    """Takes tool calls through a policy, quotas, approvals, the output filter and the audit log."""

    _io = ASYNCIO

    @property
    def approvals(self) -> Approvals:
        return Approvals(self)

    async def evaluate(self, action: Mapping[str, Any]) -> Decision:
        """A dry run, which is neither charged nor audited."""
        return await self._evaluate(action)

    async def filter(self, value: Any) -> Filtered:
        """Passes any plain data through the output filter."""
        return await self._filter(value)
