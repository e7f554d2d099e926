"""An unpickler that carries on past an object that it cannot rebuild.

Variables share one memo, so that aliases stay aliases. The unpickler in C gives up at the first
error, and the memo is then wrong for all that follows. This one extends the slower unpickler in
Python: an instruction that fails leaves a `Lost` where its object would have been.
"""

import os
import pickle
from collections.abc import Callable
from typing import Any, ClassVar

from .lost import Lost, explain, reason_of

Instruction = Callable[[Any], None]


def _building(opcode: bytes, operands: int) -> Instruction:
    """An instruction that replaces its operands with a new object."""
    instruction: Instruction = pickle._Unpickler.dispatch[opcode[0]]

    def build(self: "SalvagingUnpickler") -> None:
        base = len(self.stack) - operands
        failure = _first_lost(self.stack[base:])
        if failure is None:
            try:
                instruction(self)
                return
            except BaseException as error:
                failure = Lost(explain(error))
        self.stack[base:] = [failure]
        self.reasons.append(reason_of(failure))

    return build


def _first_lost(operands: list[object]) -> Lost | None:
    """Finds a callable or a direct argument that is lost, and with it the object to be made."""
    for operand in operands:
        for item in operand if type(operand) is tuple else (operand,):
            if type(item) is Lost:
                return item
    return None


def _filling(opcode: bytes, operands: int | None) -> Instruction:
    """An instruction that puts its operands, or all since the mark, into the object below them."""
    instruction: Instruction = pickle._Unpickler.dispatch[opcode[0]]

    def fill(self: "SalvagingUnpickler") -> None:
        stack = self.metastack[-1] if operands is None else self.stack
        height = len(stack) - (operands or 0)
        target = stack[height - 1]
        try:
            instruction(self)
        except BaseException as error:
            del stack[height:]
            if type(target) is not Lost:
                self.reasons.append(explain(error))
                if opcode == pickle.BUILD:
                    stack[-1] = self.discard(target, Lost(explain(error)))

    return fill


def _reading(opcode: bytes, length_bytes: int) -> Instruction:
    """An instruction that is followed by a length, and that much text or data."""
    instruction: Instruction = pickle._Unpickler.dispatch[opcode[0]]

    def read(self: "SalvagingUnpickler") -> None:
        # Only what is large lies outside the frames, where the file can be moved past it.
        if self._unframer.current_frame is not None:
            return instruction(self)
        start = self.file.tell()
        try:
            instruction(self)
        except MemoryError as error:
            self.file.seek(start)
            self.file.seek(int.from_bytes(self.file.read(length_bytes), "little"), os.SEEK_CUR)
            self.stack.append(Lost(explain(error)))
            self.reasons.append(explain(error))

    return read


def _recalling(opcode: bytes) -> Instruction:
    """An instruction that fetches from the memo."""
    instruction: Instruction = pickle._Unpickler.dispatch[opcode[0]]

    def recall(self: "SalvagingUnpickler") -> None:
        instruction(self)
        if id(self.stack[-1]) in self.discarded:
            self.stack[-1] = self.discarded[id(self.stack[-1])][1]
        if type(self.stack[-1]) is Lost:
            self.reasons.append(reason_of(self.stack[-1]))

    return recall


class SalvagingUnpickler(pickle._Unpickler):
    stack: list[Any]
    metastack: list[list[Any]]
    _unframer: Any

    dispatch: ClassVar[dict[int, Instruction]] = {
        **pickle._Unpickler.dispatch,
        pickle.STACK_GLOBAL[0]: _building(pickle.STACK_GLOBAL, 2),
        pickle.REDUCE[0]: _building(pickle.REDUCE, 2),
        pickle.NEWOBJ[0]: _building(pickle.NEWOBJ, 2),
        pickle.NEWOBJ_EX[0]: _building(pickle.NEWOBJ_EX, 3),
        pickle.BUILD[0]: _filling(pickle.BUILD, 1),
        pickle.APPEND[0]: _filling(pickle.APPEND, 1),
        pickle.SETITEM[0]: _filling(pickle.SETITEM, 2),
        pickle.APPENDS[0]: _filling(pickle.APPENDS, None),
        pickle.SETITEMS[0]: _filling(pickle.SETITEMS, None),
        pickle.ADDITEMS[0]: _filling(pickle.ADDITEMS, None),
        pickle.BINUNICODE[0]: _reading(pickle.BINUNICODE, 4),
        pickle.BINUNICODE8[0]: _reading(pickle.BINUNICODE8, 8),
        pickle.BINBYTES[0]: _reading(pickle.BINBYTES, 4),
        pickle.BINBYTES8[0]: _reading(pickle.BINBYTES8, 8),
        pickle.BYTEARRAY8[0]: _reading(pickle.BYTEARRAY8, 8),
        pickle.BINGET[0]: _recalling(pickle.BINGET),
        pickle.LONG_BINGET[0]: _recalling(pickle.LONG_BINGET),
    }

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.file = file
        self.reasons: list[str] = []
        self.discarded: dict[int, tuple[object, Lost]] = {}

    def discard(self, hollow: object, replacement: Lost) -> Lost:
        """Keeps an object that refused its state from coming back out of the memo."""
        self.discarded[id(hollow)] = (hollow, replacement)
        return replacement
