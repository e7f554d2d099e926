"""A server's gate."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

from mantlet._http import Client, Io, Request, route
from mantlet._plain import to_data
from mantlet.errors import (
    ConfigurationError,
    ConflictError,
    ForbiddenError,
    MantletError,
    OutputDeniedError,
)
from mantlet.guard.gate import Action, refusal_of
from mantlet.guard.records import Decision

_log = logging.getLogger("mantlet")

_REJECTED = {
    "effect": "deny",
    "reasonCode": "approval.rejected",
    "message": "The approval was denied.",
}


class RemoteGate:
    def __init__(self, client: Client, context: Mapping[str, Any]) -> None:
        self.client = client
        self.context = to_data(context)

    async def evaluate(self, io: Io, action: Action) -> Decision:
        request = Request("POST", "/v1/decisions", body=self._in_context(action))
        return Decision.of(await self.client.send(io, request))

    async def announce(self, io: Io, action: Action, call_id: str) -> Decision:
        return await self.evaluate(io, action)

    async def authorize(self, io: Io, action: Action, call_id: str, approved: bool | None) -> Any:
        if approved is False:
            # Not committed, since some earlier approval of the same call would let it through.
            held = (await self.evaluate(io, action)).json
            raise refusal_of(Decision.of({**held, **_REJECTED}))
        decision = await self._commit(io, action)
        if approved and await self._approve(io, decision):
            decision = await self._commit(io, action)
        if decision.effect != "allow":
            raise refusal_of(decision)
        return decision.id

    async def _commit(self, io: Io, action: Action) -> Decision:
        body = self._in_context(action)
        request = Request("POST", "/v1/decisions", {"commit": "true"}, body, keyed=True)
        return Decision.of(await self.client.send(io, request))

    async def _approve(self, io: Io, decision: Decision) -> bool:
        """Whether a user's yes has decided the approval. If not, the inbox will."""
        if decision.effect != "require_approval" or "approvers" in decision.json["approval"]:
            return False
        try:
            await self.operate(io, "approvals.approve", {"id": decision.approval_id})
        except (ForbiddenError, ConflictError):
            return False
        return True

    def _in_context(self, action: Action) -> dict[str, Any]:
        whole = {**self.context, **action}
        if "metadata" in self.context and isinstance(action.get("metadata"), Mapping):
            whole["metadata"] = {**self.context["metadata"], **action["metadata"]}
        return whole

    async def deliver(self, io: Io, permit: Any, outcome: dict[str, Any], result: Any) -> Any:
        await self.record(io, permit, outcome)
        if result is None:
            return None
        try:
            filtered = await self.filter(io, to_data(result, allows_bytes=False))
        except (TypeError, MantletError) as problem:
            message = f"The output could not be checked: {problem}"
            summary = {"status": "denied", "reasonCode": "output.filter_error", "message": message}
            raise OutputDeniedError(summary) from problem
        summary = filtered["summary"]
        if summary["status"] == "denied":
            raise OutputDeniedError(summary)
        return result if summary["status"] == "allowed" else filtered["value"]

    async def record(self, io: Io, permit: Any, outcome: dict[str, Any]) -> None:
        body = {name: fact for name, fact in outcome.items() if name != "abandoned"}
        request = Request("POST", route("decisions", permit, "outcome"), body=body, keyed=True)
        try:
            await self.client.send(io, request)
        except MantletError as failure:
            # What has happened is not undone by a failure to write it down.
            _log.warning("The outcome of the call %s was not recorded: %s", permit, failure)

    async def screen(self, io: Io, text: str) -> str:
        return str((await self.filter(io, text)).get("value", "The filter withholds this text."))

    async def filter(self, io: Io, value: Any) -> Any:
        body = {"value": to_data(value)}
        return await self.client.send(io, Request("POST", "/v1/filter", body=body))

    async def operate(self, io: Io, operation: str, given: dict[str, Any]) -> Any:
        kind, _, verb = operation.partition(".")
        rest = {name: value for name, value in given.items() if name != "id"}
        if "approver" in rest:
            raise ConfigurationError("On a server, the token says who the approver is.")
        if verb == "list":
            request = Request("GET", route(kind), rest)
        elif verb == "timeline":
            request = Request("GET", route(kind, given["id"], verb), rest)
        elif verb == "get":
            request = Request("GET", route(kind, given["id"]))
        else:
            request = Request(
                "POST", route(kind, given["id"], verb), body=to_data(rest), keyed=True
            )
        return await self.client.send(io, request)
