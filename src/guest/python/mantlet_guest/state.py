"""Saves an interpreter's variables and settings as one stream, and loads them into another.

The stream is a line with its version, one pickle for each variable or setting, an index of those
in JSON, and the index's length. The pickles share one memo. The index comes last because the
writer cannot seek, and leaves out any pickle that failed half way.
"""

import functools
import gc
import json
import os
import pickle
import struct
import sys
import threading
import warnings
from contextlib import suppress
from dataclasses import astuple, dataclass
from itertools import islice
from types import SimpleNamespace
from typing import Any, BinaryIO

from . import reserves
from .cells import Interpreter
from .lost import NO_ROOM, Lost, explain, reason_of
from .mime import valid_text
from .pickler import Pickler
from .salvage import SalvagingUnpickler
from .settings import AFTER_VARIABLES, BEFORE_VARIABLES, Setting

_HEADER = b"mantlet-python-state 1\n"
_INDEX_LENGTH = struct.Struct("<Q")
# Well above the frames in which a pickle gathers small objects.
_LARGE_BYTES = 128 << 10
_SETTINGS = BEFORE_VARIABLES | AFTER_VARIABLES
_NOT_VARIABLES = {"__builtins__", "__warningregistry__", "__annotate__"}


@dataclass(frozen=True)
class _Record:
    name: str
    is_setting: bool
    offset: int
    # Whether `save` has already named it as lost, wholly or in part.
    reported: bool


def save(interpreter: Interpreter, file: BinaryIO, memory_bytes: int = sys.maxsize) -> list[str]:
    """Returns what could not be kept. Raises only if `file` does."""
    writer = _Writer(file, memory_bytes)
    with warnings.catch_warnings(record=True):
        writer.add_settings(interpreter, BEFORE_VARIABLES)
        for name, value in list(interpreter.namespace.items()):
            if isinstance(name, str) and name not in _NOT_VARIABLES:
                writer.add(name, value, is_setting=False)
    writer.add_settings(interpreter, AFTER_VARIABLES)
    writer.finish()
    return writer.losses


def load(interpreter: Interpreter, file: BinaryIO) -> list[str]:
    """Returns what could not be restored, beyond what `save` named. Never raises."""
    if sys.version_info < (3, 12):
        # These expect a lock on each, which one that a later Python saved does not have.
        setattr(functools.cached_property, "lock", threading.RLock())  # noqa: B010 - not in its type
    try:
        reader = _Reader(interpreter, file)
    except Exception as error:
        return [_loss("all variables", explain(error))]
    with suppress(BaseException):
        # A long string is held twice as it is decoded.
        with reserves.using(reserves.MEMORY):
            reader.read_quickly()
        reserves.check_memory()
        return reader.losses
    # Only here, where no traceback holds on to all that the first attempt has loaded.
    reader.salvage()
    return reader.losses


def _loss(name: str, reason: str, *, partial: bool = False) -> str:
    return valid_text(f"{'part of ' if partial else ''}{name} ({reason})")


class _Writer:
    def __init__(self, file: BinaryIO, memory_bytes: int) -> None:
        self.losses: list[str] = []
        self._memory_bytes = memory_bytes
        self._file = file
        self._file_failed = False
        self._offset = 0
        self._records: list[_Record] = []
        self._pickler = Pickler(self)
        self.write(_HEADER)

    def write(self, data: bytes | bytearray | pickle.PickleBuffer) -> None:
        rest = pickle.PickleBuffer(data).raw()
        # Each view of an array is written as a copy, so they can add up to more than would load.
        if len(rest) > _LARGE_BYTES and self._offset + len(rest) > self._memory_bytes:
            raise MemoryError
        self._offset += len(rest)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except BaseException:
            self._file_failed = True
            raise

    def add_settings(self, interpreter: Interpreter, settings: dict[str, Setting]) -> None:
        for name, setting in settings.items():
            try:
                value = setting.capture(interpreter)
            except Exception as error:
                self.losses.append(_loss(name, explain(error)))
                continue
            if value:
                self.add(name, value, is_setting=True)

    def add(self, name: str, value: object, *, is_setting: bool) -> None:
        offset = self._offset
        lost = self._pickler.lost
        lost_before = len(lost)
        box = [value]
        try:
            self._pickler.dump(box)
        except BaseException as error:
            if self._file_failed:
                raise
            self._forget_from(box, lost_before)
            self.losses.append(_loss(name, explain(error)))
            return
        reason = lost.get(id(value)) or next(islice(lost.values(), lost_before, None), None)
        if reason is not None:
            self.losses.append(_loss(name, reason, partial=id(value) not in lost))
        self._records.append(_Record(name, is_setting, offset, reported=reason is not None))

    def finish(self) -> None:
        index = json.dumps([astuple(record) for record in self._records]).encode()
        self._file.write(index + _INDEX_LENGTH.pack(len(index)))
        self._file.flush()

    def _forget_from(self, box: object, lost_before: int) -> None:
        """Winds the memo back to before `box`, since the reader will never see that pickle."""
        memo = self._pickler.memo.copy()
        first = memo[id(box)][0] if id(box) in memo else len(memo)
        self._pickler.memo = {key: entry for key, entry in memo.items() if entry[0] < first}
        while len(self._pickler.lost) > lost_before:
            self._pickler.lost.popitem()


class _Reader:
    def __init__(self, interpreter: Interpreter, file: Any) -> None:
        self.losses: list[str] = []
        self._interpreter = interpreter
        self._file = file
        self._start = file.tell()
        self._records = self._read_index()
        self._restored_settings: set[str] = set()
        # Without `peek` an unpickler reads nothing ahead, so the file can be moved under it.
        self._source: Any = SimpleNamespace(
            read=file.read,
            readline=file.readline,
            readinto=file.readinto,
            seek=file.seek,
            tell=file.tell,
        )

    def read_quickly(self) -> None:
        unpickler = pickle.Unpickler(self._source)
        for record in self._records:
            self._restore(record, self._read(unpickler, record))

    def salvage(self) -> None:
        """Starts again from the top, and keeps all that can be rebuilt."""
        for record in self._records:
            if not record.is_setting:
                self._interpreter.namespace.pop(record.name, None)
        gc.collect()
        unpickler = SalvagingUnpickler(self._source)
        for position, record in enumerate(self._records):
            unpickler.reasons.clear()
            try:
                value = self._read(unpickler, record)
            except BaseException as error:
                # The memo can no longer be trusted, and would give later names the wrong objects.
                why = NO_ROOM if isinstance(error, MemoryError) else "the saved state is damaged"
                self.losses += [_loss(each.name, why) for each in self._records[position:]]
                return
            if unpickler.reasons and not (record.reported and type(value) is Lost):
                whole = type(value) is Lost
                reason = reason_of(value) if whole else unpickler.reasons[0]
                self.losses.append(_loss(record.name, reason, partial=not whole))
            self._restore(record, value)

    def _read_index(self) -> list[_Record]:
        if self._file.read(len(_HEADER)) != _HEADER:
            raise ValueError("the saved state is damaged, or of a newer version")
        try:
            end = self._file.seek(-_INDEX_LENGTH.size, os.SEEK_END)
            (length,) = _INDEX_LENGTH.unpack(self._file.read(_INDEX_LENGTH.size))
            self._file.seek(end - length)
            return [_Record(*fields) for fields in json.loads(self._file.read(length))]
        except Exception as error:
            raise ValueError("the saved state is damaged") from error

    def _read(self, unpickler: pickle.Unpickler | SalvagingUnpickler, record: _Record) -> Any:
        self._file.seek(self._start + record.offset)
        (value,) = unpickler.load()
        return value

    def _restore(self, record: _Record, value: object) -> None:
        if type(value) is Lost:
            return
        if not record.is_setting:
            self._interpreter.namespace[record.name] = value
        elif record.name not in self._restored_settings:
            self._restored_settings.add(record.name)
            try:
                _SETTINGS[record.name].restore(self._interpreter, value)
            except Exception as error:
                self.losses.append(_loss(record.name, explain(error)))
