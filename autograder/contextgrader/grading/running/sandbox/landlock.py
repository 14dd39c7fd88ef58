"""Confine the calling process for good, with Landlock. It needs no privileges and no other program."""

import contextlib
import os
import platform
import resource
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from contextgrader.grading.running.sandbox import seccomp
from contextgrader.grading.running.sandbox.libc import call
from contextgrader.grading.running.sandbox.visible import readable

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1, 2, 4, 8, 1 << 14
EVERYTHING = (1 << 15) - 1
FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
READ = EXECUTE | READ_FILE | READ_DIR
GUARDS_TRUNCATION, GUARDS_SIGNALS = 3, 6  # the Landlock versions of Linux 6.2 and 6.12
SCOPE_SOCKETS_AND_SIGNALS = 3
PR_SET_NO_NEW_PRIVS, CAPABILITY_VERSION_3 = 38, 0x20080522
NEW_USERS_AND_MOUNTS = 0x10000000 | 0x00020000
MAX_TASKS = 512

DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
MACHINE_FACTS = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")


def version() -> int:
    """Return the kernel's Landlock version, or 0 if it has none."""
    try:
        return call("syscall", CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def available() -> bool:
    return platform.machine() in seccomp.MACHINES and version() >= GUARDS_TRUNCATION


def confine(folder: Path, *, hidden: Sequence[str], shared: Sequence[str]) -> None:
    """Leave this process, and all that it starts, with `folder` to write in and libraries to read."""
    rules = [(folder, EVERYTHING)]
    with contextlib.suppress(OSError):  # many containers forbid this; only multiprocessing misses it
        rules.append((_private_shared_memory(), EVERYTHING))
    rules += [(Path(device), READ_FILE | WRITE_FILE | TRUNCATE) for device in DEVICES]
    rules += [(Path(facts), READ) for facts in MACHINE_FACTS]
    roots, secrets = {path.resolve() for path in readable(shared)}, [Path(secret) for secret in hidden]
    for root in roots:
        covered = not roots.isdisjoint(root.parents) and set(secrets).isdisjoint(root.parents)
        if not covered:
            rules += _around(root, secrets)

    scoped = version() >= GUARDS_SIGNALS
    handled = struct.pack("QQQ", EVERYTHING, 0, SCOPE_SOCKETS_AND_SIGNALS if scoped else 0)
    ruleset = call("syscall", CREATE_RULESET, handled, len(handled), 0)
    for path, rights in rules:
        _allow(ruleset, path, rights)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    call("capset", struct.pack("Ii", CAPABILITY_VERSION_3, 0), bytes(24))  # root becomes ordinary
    seccomp.install(guard_signals=not scoped)


def _around(path: Path, hidden: Sequence[Path]) -> Iterator[tuple[Path, int]]:
    """Yield rules that open `path` but for what is hidden in it. Landlock can only allow, never deny."""
    if path in hidden:
        return
    inside = [secret for secret in hidden if secret.parts[: len(path.parts)] == path.parts]
    if not inside:
        yield path, READ
        return
    yield path, READ_DIR  # Python lists a folder to import from it
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _around(child, inside)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    rule = struct.pack("=Qi", rights if path.is_dir() else rights & FOR_FILES, descriptor)
    call("syscall", ADD_RULE, ruleset, 1, rule, 0)
    os.close(descriptor)


def _private_shared_memory() -> Path:
    """Mount an empty /dev/shm that only this process and its children see."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", NEW_USERS_AND_MOUNTS)
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        Path("/proc/self", name).write_text(text, encoding="utf-8")
    call("mount", b"tmpfs", b"/dev/shm", b"tmpfs", 0, b"size=256m")
    resource.setrlimit(resource.RLIMIT_NPROC, (MAX_TASKS, MAX_TASKS))  # now counted for this submission alone
    return Path("/dev/shm")
