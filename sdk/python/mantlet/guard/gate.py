"""The steps of a call, wherever the policy is."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from mantlet._http import Io
from mantlet.errors import ApprovalRequiredError, DeniedError, PolicyError
from mantlet.guard.records import Decision

Action = Mapping[str, Any]


class Gate(Protocol):
    async def evaluate(self, io: Io, action: Action) -> Decision:
        """A dry run."""

    async def announce(self, io: Io, action: Action, call_id: str) -> Decision:
        """A dry run, for a framework that asks its user before it makes the call."""

    async def authorize(self, io: Io, action: Action, call_id: str, approved: bool | None) -> Any:
        """The permit. Raises PolicyError. `approved` is the answer to what `announce` asked."""

    async def deliver(self, io: Io, permit: Any, outcome: dict[str, Any], result: Any) -> Any:
        """Records a success, and gives the result as it may leave. Raises OutputDeniedError."""

    async def record(self, io: Io, permit: Any, outcome: dict[str, Any]) -> None:
        """For a call that has no result."""

    async def screen(self, io: Io, text: str) -> str:
        """An error's message as it may be shown."""

    async def filter(self, io: Io, value: Any) -> Any:
        """As POST /v1/filter."""

    async def operate(self, io: Io, operation: str, given: dict[str, Any]) -> Any:
        """Such as `approvals.list`."""


def refusal_of(decision: Decision) -> PolicyError:
    waits = decision.effect == "require_approval"
    return ApprovalRequiredError(decision) if waits else DeniedError(decision)
