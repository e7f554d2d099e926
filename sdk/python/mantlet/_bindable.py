"""Which server a class is the client of."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, ClassVar

from mantlet._http import Client, Io, default_client

if TYPE_CHECKING:
    from typing_extensions import Self


class Bindable:
    _io: ClassVar[Io]
    _bound_client: ClassVar[Client | None] = None

    @classmethod
    def bound_to(cls, client: Client) -> type[Self]:
        """The same class, for that server. `mantlet.connect` offers it."""
        return type(cls.__name__, (cls,), {"_bound_client": client, "__doc__": cls.__doc__})

    @classmethod
    def _named_server(cls) -> Client | None:
        """That of `connect` or MANTLET_URL. None if the work is this process's."""
        return cls._bound_client or (default_client() if os.environ.get("MANTLET_URL") else None)
