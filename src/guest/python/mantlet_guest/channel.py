"""Messages to and from the host: JSON, after its length. The host's may carry descriptors."""

import json
import os
import socket
import struct
from typing import Any

from . import reserves

Message = dict[str, Any]

_LENGTH = struct.Struct("<I")
_MAX_DESCRIPTORS = 4


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, fileno=descriptor)

    def send(self, kind: str, **members: object) -> None:
        text = json.dumps({"type": kind, **members}).encode()
        # A cell may have set a default timeout, which a new socket would inherit.
        self._socket.settimeout(None)
        self._socket.sendall(_LENGTH.pack(len(text)) + text)

    def receive(self) -> tuple[Message, list[int]]:
        """Raises EOFError once the host has gone."""
        self._socket.settimeout(None)
        with reserves.using(reserves.DESCRIPTORS):
            header, descriptors, *_ = socket.recv_fds(self._socket, _LENGTH.size, _MAX_DESCRIPTORS)
        if not header:
            raise EOFError
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        (length,) = _LENGTH.unpack(header)
        return json.loads(self._socket.recv(length, socket.MSG_WAITALL)), descriptors

    def close(self) -> None:
        self._socket.close()
