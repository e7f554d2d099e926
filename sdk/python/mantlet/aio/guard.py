"""The guard, for asyncio."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mantlet._http import ASYNCIO
from mantlet.guard.base import BaseGuard
from mantlet.guard.history import History, RunQuery
from mantlet.guard.inbox import ApprovalQuery, Finding, Inbox, Outcome, Verdict
from mantlet.guard.records import Approval, Decision, Filtered, StoredRun, Timeline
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

    async def wait(self, approval_id: str, *, timeout_seconds: float | None = None) -> Approval:
        """Returns once it is no longer pending, whoever decides it. Raises TimeoutError."""
        return await self._wait(approval_id, timeout_seconds)

    async def approve(self, approval_id: str, **verdict: Unpack[Verdict]) -> Approval:
        return await self._act("approve", approval_id, verdict)

    async def deny(self, approval_id: str, **verdict: Unpack[Verdict]) -> Approval:
        return await self._act("deny", approval_id, verdict)

    async def resolve(
        self, approval_id: str, outcome: Outcome, **finding: Unpack[Finding]
    ) -> Approval:
        """Says what became of a call that a crash cut off."""
        return await self._resolve(approval_id, outcome, finding)


class Runs(History):
    """The stored runs, from every process that shares the store."""

    async def list(self, **query: Unpack[RunQuery]) -> Page[StoredRun]:
        """One page, newest first."""
        return await self._list(query)

    async def get(self, run_id: str) -> StoredRun:
        return await self._act("get", run_id)

    async def timeline(self, run_id: str) -> Timeline:
        return await self._timeline(run_id)

    async def cancel(self, run_id: str) -> StoredRun:
        return await self._act("cancel", run_id)


class Guard(BaseGuard):
    """Takes tool calls through a policy, quotas, approvals, the output filter and the audit log."""

    _io = ASYNCIO

    @property
    def approvals(self) -> Approvals:
        """Those in its own store, and in the stores of its durable runners."""
        return Approvals(self._gate, self._io)

    @property
    def runs(self) -> Runs:
        return Runs(self._gate, self._io)

    async def evaluate(self, action: Mapping[str, Any]) -> Decision:
        """A dry run, which is neither charged nor audited."""
        return await self._evaluate(action)

    async def filter(self, value: Any) -> Filtered:
        """Passes any plain data through the output filter."""
        return await self._filter(value)
