"""What a blocking and an asyncio Guard have in common."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, overload

from mantlet._bindable import Bindable
from mantlet._options import camel_case, check_names
from mantlet._plain import to_data
from mantlet.errors import ConfigurationError, NoNativeBuildError
from mantlet.guard.context import context_for, merged
from mantlet.guard.decorator import protect
from mantlet.guard.gate import Gate
from mantlet.guard.records import Decision, Filtered
from mantlet.guard.remote import RemoteGate
from mantlet.guard.tool import GuardedTool

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Callable[..., Any])
Path = str | os.PathLike[str]
Document = Path | Mapping[str, Any]

_NOT_THE_SERVERS = (
    "A server judges by its own configuration, so it cannot apply this guard's {}. "
    "For the server's policy, give Guard nothing but a context."
)


class GuardOptions(TypedDict, total=False):
    config: Path | None
    lockfile: Document | None
    context: Mapping[str, Any] | None
    tools: Mapping[str, Any] | None
    output: Mapping[str, Any] | Literal[False] | None
    state_dir: Path | None
    # The path of an SQLite file, a postgresql:// URL, or ":memory:".
    store: Path | None
    secret_key: str | None
    previous_secret_keys: list[str] | None


class BaseGuard(Bindable):
    def __init__(self, policy: Document | None = None, **options: Unpack[GuardOptions]) -> None:
        """`policy` is a path or a dict. A policy that is named here is the one that applies."""
        check_names(options, GuardOptions)
        given = {"policy": policy, **options}
        settings = {name: value for name, value in given.items() if value is not None}
        self._gate = self._open(settings, merged(options.get("context")))

    def _open(self, settings: dict[str, Any], context: dict[str, Any]) -> Gate:
        own = [name for name in settings if name != "context"]
        names_policy = "policy" in own or "config" in own
        if self._bound_client is not None or not names_policy:
            client = self._named_server()
            if client is None:
                raise ConfigurationError("Give Guard a policy or a config, or set MANTLET_URL.")
            if own:
                raise ConfigurationError(_NOT_THE_SERVERS.format(own[0]))
            return RemoteGate(client, context)
        try:
            from mantlet.guard.local import LocalGate
        except NoNativeBuildError as lack:
            raise NoNativeBuildError(f"{lack} {_NOT_THE_SERVERS.format(own[0])}") from None
        return LocalGate.open(dict(_for_core(name, value) for name, value in settings.items()))

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(
        self,
        /,
        *,
        name: str | None = None,
        namespace: str | None = None,
        capabilities: Iterable[str] = (),
        unjudged: Collection[str] = (),
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        namespace: str | None = None,
        capabilities: Iterable[str] = (),
        unjudged: Collection[str] = (),
    ) -> Any:
        """Takes each call of a function, sync or async, through the gate.

        A call may raise DeniedError, ApprovalRequiredError or OutputDeniedError. `unjudged` names
        parameters that are not the model's to choose, such as a database connection.
        """

        def decorate(function: Callable[..., Any]) -> Any:
            if not callable(function):
                raise TypeError("Write @guard.tool, or @guard.tool(name=...).")
            tool = GuardedTool(self._gate, name or function.__name__, namespace, capabilities)
            return protect(function, tool, unjudged)

        return decorate if function is None else decorate(function)

    async def _evaluate(self, action: Mapping[str, Any]) -> Decision:
        whole = to_data({**context_for(), **action})
        return await self._gate.evaluate(self._io, whole)

    async def _filter(self, value: Any) -> Filtered:
        reply = await self._gate.filter(self._io, to_data(value, allows_bytes=False))
        status = reply["summary"]["status"]
        kept = value if status == "allowed" else reply.get("value")
        return Filtered(status, kept, reply["summary"])


def gate_of(guard: BaseGuard) -> Gate:
    if not isinstance(guard, BaseGuard):
        raise TypeError(f"The guard is a mantlet.Guard, not {type(guard).__name__}.")
    return guard._gate


def _for_core(name: str, value: Any) -> tuple[str, Any]:
    if name == "output":
        return "outputGuard", value if value is False else {"policy": value}
    if name in ("policy", "config", "lockfile") and not isinstance(value, Mapping):
        return f"{name}Path", os.fspath(value)
    return camel_case(name), value
