"""Does what a container runtime does, short of cgroups. container.mjs says what the terms are.

contain.py TERMS.json            makes the container, and runs its command as process 1
contain.py TERMS.json COMMAND…   runs another command in it
"""

import ctypes
import json
import os
import signal
import socket
import sys
import warnings  # noqa: F401 (execvpe imports it when Python's own files are out of sight)
from collections.abc import Callable
from pathlib import Path
from typing import Any

TERMS_FILE = Path(sys.argv[1])
PID_FILE = TERMS_FILE.with_name("pid")
TERMS: dict[str, Any] = json.loads(TERMS_FILE.read_text())

libc = ctypes.CDLL(None, use_errno=True)
libseccomp = ctypes.CDLL(TERMS["libseccomp"])
libseccomp.seccomp_init.restype = ctypes.c_void_p

MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 1, 32, 4096, 16384, 1 << 18, 2
PR_SET_PDEATHSIG, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 1, 24, 38
SYS_PIVOT_ROOT, SYS_PIDFD_OPEN = 155, 434
LAST_CAPABILITY = int(Path("/proc/sys/kernel/cap_last_cap").read_text())
COMPARISONS = {"SCMP_CMP_NE": 1, "SCMP_CMP_EQ": 4, "SCMP_CMP_MASKED_EQ": 7}
OWN_NAMESPACES = os.CLONE_NEWNS | os.CLONE_NEWIPC | os.CLONE_NEWUTS

# What Docker and Kubernetes do to /proc, unless they are told not to.
MASKED = ["acpi", "kcore", "keys", "scsi", "timer_list"]
READ_ONLY = ["bus", "fs", "irq", "sys", "sysrq-trigger"]


class Comparison(ctypes.Structure):
    _fields_ = (
        ("index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("value_two", ctypes.c_uint64),
    )


def check(result: int, what: str) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), what)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    words = [word.encode() for word in (source, target, kind)]
    check(libc.mount(*words, ctypes.c_ulong(flags), options.encode()), f"mounting {target}")


def make_read_only(target: str) -> None:
    mount("", target, flags=MS_REMOUNT | MS_BIND | MS_RDONLY)


def bind(source: str, target: str, is_writable: bool) -> None:
    place = Path(target)
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.mkdir() if Path(source).is_dir() else place.touch()
    mount(source, target, flags=MS_BIND)
    if not is_writable:
        make_read_only(target)


def mount_proc() -> None:
    mount("proc", "proc", "proc")
    if TERMS.get("isProcUnmasked"):
        return
    for path in filter(os.path.exists, (f"proc/{name}" for name in READ_ONLY)):
        bind(path, path, is_writable=False)
    for path in filter(os.path.exists, (f"proc/{name}" for name in MASKED)):
        if os.path.isdir(path):
            mount("tmpfs", path, "tmpfs", MS_RDONLY)
        else:
            bind("/dev/null", path, is_writable=True)


def mount_devices() -> None:
    mount("tmpfs", "dev", "tmpfs", options="mode=755,size=1m")
    for name in ("null", "zero", "full", "random", "urandom"):
        bind(f"/dev/{name}", f"dev/{name}", is_writable=True)
    for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
        os.symlink(f"/proc/self/fd{target}", f"dev/{name}")
    os.mkdir("dev/shm")
    mount("shm", "dev/shm", "tmpfs", options="mode=1777,size=64m")


def enter_root() -> None:
    os.unshare(OWN_NAMESPACES)
    mount("", "/", flags=MS_REC | MS_PRIVATE)
    bind(TERMS["root"], TERMS["root"], is_writable=True)
    os.chdir(TERMS["root"])
    for name in ("proc", "dev"):
        os.makedirs(name, exist_ok=True)
    mount_proc()
    mount_devices()
    for each in TERMS.get("mounts", []):
        bind(each["source"], "." + each["target"], each.get("isWritable", False))
    check(libc.syscall(SYS_PIVOT_ROOT, b".", b"."), "changing the root")
    check(libc.umount2(b".", MNT_DETACH), "detaching the old root")
    if not TERMS.get("isWritable"):
        make_read_only("/")


def action_of(name: str, error: int) -> ctypes.c_uint32:
    actions = {"SCMP_ACT_ALLOW": 0x7FFF0000, "SCMP_ACT_ERRNO": 0x00050000 | error}
    return ctypes.c_uint32(actions[name])


def load_filter(profile: dict[str, Any]) -> None:
    default = action_of(profile["defaultAction"], profile.get("defaultErrnoRet", 1))
    context = ctypes.c_void_p(libseccomp.seccomp_init(default))
    for rule in profile["syscalls"]:
        action = action_of(rule["action"], rule.get("errnoRet", 1))
        tests = [
            Comparison(
                each["index"], COMPARISONS[each["op"]], each["value"], each.get("valueTwo", 0)
            )
            for each in rule.get("args", [])
        ]
        array = (Comparison * len(tests))(*tests)
        for name in rule["names"]:
            call = libseccomp.seccomp_syscall_resolve_name(name.encode())
            # The rest are those of other architectures.
            if call >= 0:
                added = libseccomp.seccomp_rule_add_array(context, action, call, len(tests), array)
                check(added, f"adding a rule for {name}")
    check(libseccomp.seccomp_load(context), "loading the filter")


def become(command: list[str]) -> None:
    for capability in set(range(LAST_CAPABILITY + 1)) - set(TERMS.get("capabilities", [])):
        check(libc.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0), "dropping a capability")
    user, group = map(int, TERMS["user"].split(":"))
    os.setgroups([])
    os.setgid(group)
    os.setuid(user)
    os.chdir(TERMS.get("cwd", "/"))
    check(libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0), "setting the parent-death signal")
    check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "setting no_new_privs")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if "seccomp" in TERMS:
        load_filter(TERMS["seccomp"])
    os.execvpe(command[0], command, TERMS["env"])


def fork(work: Callable[[], None]) -> int:
    child = os.fork()
    if child == 0:
        work()
    return child


def create() -> int:
    if "network" in TERMS:
        os.setns(os.open(TERMS["network"], os.O_RDONLY), os.CLONE_NEWNET)
    os.unshare(os.CLONE_NEWPID)
    outside, inside = socket.socketpair()

    def first_process() -> None:
        enter_root()
        if "firstId" in TERMS:
            os.unshare(os.CLONE_NEWUSER)
        inside.send(b".")
        inside.recv(1)
        become(TERMS["args"])

    child = fork(first_process)
    inside.close()
    if outside.recv(1):
        for name in ("uid_map", "gid_map") if "firstId" in TERMS else ():
            Path(f"/proc/{child}/{name}").write_text(f"0 {TERMS['firstId']} 65536")
        PID_FILE.write_text(str(child))
        outside.send(b".")
    return child


def join(command: list[str]) -> int:
    users = os.CLONE_NEWUSER if "firstId" in TERMS else 0
    first_process = libc.syscall(SYS_PIDFD_OPEN, int(PID_FILE.read_text()), 0)
    os.setns(first_process, OWN_NAMESPACES | os.CLONE_NEWPID | os.CLONE_NEWNET | users)
    return fork(lambda: become(command))


os.umask(0o022)
_, status = os.waitpid(join(sys.argv[2:]) if sys.argv[2:] else create(), 0)
sys.exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status))
