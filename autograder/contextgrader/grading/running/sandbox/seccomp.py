"""Refuse the system calls that reach past Landlock: sockets, files' attributes and other processes."""

import ctypes
import errno
import os
import platform
import socket
import struct

from contextgrader.grading.running.sandbox.libc import call

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# A call's numbers on those two machines, in that order. Arm lacks the oldest calls.
Numbers = tuple[int, int | None]
REFUSED: dict[str, Numbers] = {
    "socket": (41, 198),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
}
# These report success and do nothing, because honest code such as `shutil.copy` makes them in passing.
IGNORED: dict[str, Numbers] = {
    "setsid": (112, 157),  # every process stays in the group that is ended with the submission
    "setpgid": (109, 154),
    "setpriority": (141, 140),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
}
SIGNALS: dict[str, Numbers] = {
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "pidfd_send_signal": (424, 424),
}
SOCKETPAIR, PRLIMIT = (53, 199), (302, 261)
FIRST_UNKNOWN = 452  # from fchmodat2 on, calls look absent, and libraries use the older ones

LOAD, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
NUMBER_AT, MACHINE_AT, ARGUMENTS_AT = 0, 4, 16
ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000
PR_SET_SECCOMP, FILTER_MODE = 22, 2


def install(*, guard_signals: bool) -> None:
    """Filter this process's calls for good. `guard_signals` is for a Landlock too old to do that itself."""
    machine = platform.machine()
    column = list(MACHINES).index(machine)
    program = [
        _step(LOAD, MACHINE_AT),
        _step(IF_EQUAL, MACHINES[machine], skip_if_so=1),
        _step(RETURN, FAIL_WITH | errno.ENOSYS),
        _step(LOAD, NUMBER_AT),
        _step(IF_AT_LEAST, FIRST_UNKNOWN, skip_if_not=1),
        _step(RETURN, FAIL_WITH | errno.ENOSYS),
    ]
    for calls, error in (REFUSED, errno.EPERM), (IGNORED, 0):
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                program += [_step(IF_EQUAL, number, skip_if_not=1), _step(RETURN, FAIL_WITH | error)]

    itself = [0, os.getpid()]
    # asyncio needs a connected pair; a datagram pair could be pointed at another program's socket.
    streams = [socket.SOCK_STREAM, socket.SOCK_STREAM | socket.SOCK_CLOEXEC]
    program += _only(SOCKETPAIR[column], argument=1, allowed=streams)
    program += _only(PRLIMIT[column], argument=0, allowed=itself)
    for numbers in SIGNALS.values() if guard_signals else ():
        if (number := numbers[column]) is not None:
            program += _only(number, argument=0, allowed=itself)
    program.append(_step(RETURN, ALLOW))

    code = ctypes.create_string_buffer(b"".join(program))
    call("prctl", PR_SET_SECCOMP, FILTER_MODE, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


def _only(number: int, *, argument: int, allowed: list[int]) -> list[bytes]:
    """Return steps that refuse one call unless the given argument has an allowed value."""
    return [
        _step(IF_EQUAL, number, skip_if_not=len(allowed) + 3),
        _step(LOAD, ARGUMENTS_AT + 8 * argument),
        *(_step(IF_EQUAL, value, skip_if_so=len(allowed) - index) for index, value in enumerate(allowed)),
        _step(RETURN, FAIL_WITH | errno.EPERM),
        _step(RETURN, ALLOW),
    ]


def _step(operation: int, value: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", operation, skip_if_so, skip_if_not, value)
