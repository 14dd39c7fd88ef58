"""What a submission may read, and the environment that it is given."""

import os
import site
import sys
from collections.abc import Sequence
from pathlib import Path

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/var/cache/fontconfig")
SETTINGS = (
    *("alternatives", "fonts", "group", "ld.so.cache", "localtime", "matplotlibrc", "mime.types"),
    *("nsswitch.conf", "os-release", "passwd", "ssl/certs", "timezone"),
)
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
# These say where Python and the system keep their parts. Nothing else of the grader's is passed on.
LOCATIONS = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")


def readable(shared: Sequence[str]) -> list[Path]:
    """Return the system's programs and libraries, the Python that is running, and what is shared."""
    python = [sys.prefix, sys.base_prefix, *sys.path]
    paths = map(Path, [*SYSTEM, *(f"/etc/{name}" for name in SETTINGS), *python, *shared])
    return [path for path in dict.fromkeys(paths) if path.is_absolute() and path.exists()]


def environment(home: Path) -> dict[str, str]:
    """Return the whole environment of a process that runs students' code."""
    # Windows finds libraries by the PATH too, so it cannot do without.
    programs = os.environ.get("PATH", "") if os.name == "nt" else f"/usr/local/bin:{os.defpath}"
    return {
        **{name: os.environ[name] for name in LOCATIONS if name in os.environ},
        **dict.fromkeys(ONE_THREAD, "1"),  # there is already a submission on every core
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home)),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), programs]),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "PIP_NO_INDEX": "1",  # so that a leftover `!pip install` answers at once
    }
