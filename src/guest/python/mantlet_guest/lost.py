"""What stands in for an object that did not survive hibernation."""

from typing import NoReturn

NO_ROOM = "no room for it in the sandbox's memory"
_MAX_REASON = 200


class LostObjectError(RuntimeError):
    pass


class Lost:
    """Keeps the place of one item, so that the list or instance around it can be kept."""

    __slots__ = ("_reason",)

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __repr__(self) -> str:
        return f"<lost in hibernation: {self._reason}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Lost, (self._reason,)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *_args: object, **_kwargs: object) -> NoReturn:
        raise LostObjectError(f"this object was lost in hibernation: {self._reason}")

    __call__ = __iter__ = __next__ = __getitem__ = __enter__ = __exit__ = _refuse


def reason_of(lost: Lost) -> str:
    return lost._reason


def explain(error: BaseException) -> str:
    """A short reason, on one line."""
    if isinstance(error.__cause__ or error, RecursionError):
        return "nested too deeply"
    if isinstance(error, MemoryError):
        return NO_ROOM
    try:
        message = str(error).partition("\n")[0]
    except Exception:
        message = ""
    return message[:_MAX_REASON] or type(error).__name__
