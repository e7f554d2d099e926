"""Runs a command as on a host that refuses system calls: refusing.py CALL=ERRNO… -- COMMAND…"""

import ctypes
import errno
import os
import struct
import sys

CLONE_NEWUSER = 0x10000000
# The number of each call, and the bits of its first argument of which one must be set.
CALLS = {
    "clone(CLONE_NEWUSER)": (56, CLONE_NEWUSER),
    "capset": (126, None),
    "mount": (165, None),
    "setns": (308, None),
    "seccomp": (317, None),
    "pidfd_send_signal": (424, None),
    "clone3": (435, None),
    "close_range": (436, None),
    "openat2": (437, None),
    "mount_setattr": (442, None),
    "landlock_create_ruleset": (444, None),
}

LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
NUMBER, FIRST_ARGUMENT = 0, 16
FAIL, ALLOW = 0x00050000, 0x7FFF0000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def step(code: int, value: int, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, skip_if_not, value)


def refusal(rule: str) -> list[bytes]:
    call, error = rule.split("=")
    number, bits = CALLS[call]
    verdict = [step(RETURN, FAIL | getattr(errno, error))]
    if bits is not None:
        verdict = [step(LOAD, FIRST_ARGUMENT), step(IF_ANY_BIT, bits, 1), *verdict]
    return [step(LOAD, NUMBER), step(IF_EQUAL, number, len(verdict)), *verdict]


def prctl(*arguments: int) -> None:
    padded = [*arguments, 0, 0, 0][:5]
    if ctypes.CDLL(None, use_errno=True).prctl(*map(ctypes.c_ulong, padded)) != 0:
        raise OSError(ctypes.get_errno(), "prctl")


def install(steps: list[bytes]) -> None:
    code = ctypes.create_string_buffer(b"".join(steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))


if __name__ == "__main__":
    end = sys.argv.index("--")
    refusals = [part for rule in sys.argv[1:end] for part in refusal(rule)]
    install([*refusals, step(RETURN, ALLOW)])
    os.execvp(sys.argv[end + 1], sys.argv[end + 1 :])
