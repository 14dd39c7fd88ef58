"""Work out the rules that a lab's submissions run under, from the course's settings and the command's."""

import ast
import math
import sys
from collections.abc import Iterable
from pathlib import Path

from nbgrader.preprocessors import Execute

from contextgrader.catalog import lab_names
from contextgrader.checking import SEED_VARIABLE
from contextgrader.content import SOURCES
from contextgrader.course import read_seed
from contextgrader.grading.formats.python import statements
from contextgrader.grading.options import Options
from contextgrader.grading.running.jobs import WITNESS, Rules
from contextgrader.grading.running.session import GRACE_SECONDS
from contextgrader.grading.store.classroom import Classroom
from contextgrader.grading.store.labs import Lab

# Installed libraries that are slow to import and safe to fork after.
PRELOADABLE = {"contextgrader", "contextkeeper", "contextlab", "ipywidgets", "matplotlib", "numpy", "pandas"}
PRELOADABLE |= {"networkx", "PIL", "scipy", "seaborn", "sklearn", "snowballstemmer", "statsmodels", "sympy"}
PRELOADABLE |= {"anthropic", "tiktoken"}
SPARE_CELLS = 20  # a notebook has time for this many of a student's own cells to time out
STEPS = ("source", "release", "submitted", "autograded", "feedback")


def rules_for(classroom: Classroom, lab: Lab, options: Options) -> Rules:
    timeout = max(Execute(config=classroom.config).timeout or 0, 0) or None  # None and -1 mean no limit
    cell_count = max((len(master.cells) for master in lab.masters), default=0)
    seed = read_seed(classroom.root)
    hidden = [classroom.root, Path(sys.prefix, "etc", "jupyter"), SOURCES]
    hidden += [classroom.root / getattr(classroom.layout, f"{step}_directory") for step in STEPS]
    hidden += [path for path in (options.submissions, options.roster) if path]
    kernels = [master.metadata.get("kernelspec", {}).get("name") for master in lab.masters]
    return Rules(
        timeout_seconds=timeout,
        notebook_seconds=(timeout + GRACE_SECONDS) * (2 * cell_count + SPARE_CELLS) if timeout else math.inf,
        memory_bytes=round(options.memory_gb * 2**30),
        hidden_paths=tuple(sorted({str(path.resolve()) for path in hidden})),
        shared_paths=tuple(str(path.resolve()) for path in options.shared),
        variables={SEED_VARIABLE: seed} if seed else {},
        preload=_libraries(lab),
        kernel_name=next(filter(None, kernels), "python3"),
    )


def _libraries(lab: Lab) -> tuple[str, ...]:
    """Return the modules and names that every submission of this lab will import."""
    names = []
    for master in lab.masters:
        cells = [c for c in master.cells if c.kind == "code" and c.source.strip() not in master.demos]
        for statement in (each for cell in cells for each in statements(master.to_run(cell.source)) or ()):
            match statement.node:
                case ast.Import(modules):
                    names += [module.name for module in modules]
                case ast.ImportFrom(str(package), members):
                    names += [package, *(f"{package}.{member.name}" for member in members)]
        if any(slot.checks for slot in master.slots.values()):
            # `check` looks an exercise up lab by lab, so it imports the earlier labs' checks too.
            own = master.metadata["contextlab"].get("lab", lab.name)
            names += [f"contextgrader.labs.lab{name}" for name in lab_names() if name <= own]
            names.append(WITNESS)
    return preloadable(names, lab)


def preloadable(names: Iterable[str], lab: Lab) -> tuple[str, ...]:
    own_modules = {name.partition("/")[0].removesuffix(".py") for name in lab.files}
    return tuple(name for name in dict.fromkeys(names) if name.partition(".")[0] in PRELOADABLE - own_modules)
