"""What the adapters for frameworks share."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypedDict

from mantlet._options import check_names
from mantlet.errors import ApprovalRequiredError, OutputDeniedError, PolicyError
from mantlet.guard.base import BaseGuard, gate_of
from mantlet.guard.context import merged
from mantlet.guard.gate import Action
from mantlet.guard.tool import GuardedTool


class AdapterOptions(TypedDict, total=False):
    context: Mapping[str, Any] | None
    namespace: str | None
    # By the tool's name.
    capabilities: Mapping[str, Iterable[str]] | None
    # Names of tools to hand back as they are.
    unguarded: Collection[str]


class AdaptedTool(GuardedTool):
    def __init__(self, guard: BaseGuard, name: str, adapter: str, options: AdapterOptions) -> None:
        check_names(options, AdapterOptions)
        capabilities = (options.get("capabilities") or {}).get(name, ())
        super().__init__(gate_of(guard), name, options.get("namespace"), capabilities)
        self._context = merged({"metadata": {"adapter": adapter}}, options.get("context"))

    def action(self, arguments: Any) -> Action:
        return self.action_for(arguments, self._context)


def is_exempt(tool: object, options: AdapterOptions) -> bool:
    names = options.get("unguarded", ())
    if isinstance(names, str):
        raise TypeError("unguarded is a list of names.")
    return getattr(tool, "name", None) in names


def explain(refusal: PolicyError | OutputDeniedError) -> str:
    """For the model, which must know whether the call has had its effect."""
    if isinstance(refusal, OutputDeniedError):
        return f"The tool ran, but its output is withheld: {refusal.message}"
    if isinstance(refusal, ApprovalRequiredError):
        return f"The tool did not run. It waits for the approval {refusal.approval_id}."
    return f"The tool did not run. The call is denied: {refusal.message}"
