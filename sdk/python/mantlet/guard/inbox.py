"""What blocking and asyncio Approvals have in common."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from mantlet._http import Io
from mantlet._options import to_wire
from mantlet.guard.gate import Gate
from mantlet.guard.records import Approval
from mantlet.sandboxes import Page

Outcome = Literal["happened", "retry", "fail"]

_SECONDS_BETWEEN_LOOKS = 0.25


class ApprovalQuery(TypedDict, total=False):
    # By default `pending`. It may be `all`.
    status: str | None
    run_id: str | None
    page_size: int | None
    page_token: str | None


class Verdict(TypedDict, total=False):
    reason: str | None
    # {id, roles?}. On a server, the token says.
    approver: Mapping[str, Any] | None


class Finding(Verdict, total=False):
    # With `happened`: what the call returned, as plain data.
    value: Any


class Records:
    def __init__(self, gate: Gate, io: Io) -> None:
        self._gate = gate
        self._io = io

    async def _operate(self, operation: str, given: dict[str, Any]) -> Any:
        return await self._gate.operate(self._io, operation, given)


class Inbox(Records):
    async def _list(self, query: ApprovalQuery) -> Page[Approval]:
        page = await self._operate("approvals.list", to_wire(query, ApprovalQuery))
        return Page(map(Approval.of, page["items"]), page.get("nextPageToken"))

    async def _act(self, verb: str, approval_id: str, verdict: Verdict) -> Approval:
        given = {"id": approval_id, **to_wire(verdict, Verdict)}
        return Approval.of(await self._operate(f"approvals.{verb}", given))

    async def _wait(self, approval_id: str, timeout_seconds: float | None) -> Approval:
        deadline = time.monotonic() + (math.inf if timeout_seconds is None else timeout_seconds)
        while (approval := await self._act("get", approval_id, {})).status == "pending":
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                raise TimeoutError(f"The approval {approval_id} is still pending.")
            await self._io.sleep(min(seconds_left, _SECONDS_BETWEEN_LOOKS))
        return approval

    async def _resolve(self, approval_id: str, outcome: Outcome, finding: Finding) -> Approval:
        given = {"id": approval_id, "outcome": outcome, **to_wire(finding, Finding)}
        if "value" in finding and outcome == "happened":
            # None is a result like any other.
            given["value"] = finding["value"]
        return Approval.of(await self._operate("approvals.resolve", given))
