"""Read what one sender handed in, and tell which labs' notebooks are in it."""

import contextlib
import dataclasses

from contextgrader.folders import Files, without_clashes
from contextgrader.grading.formats.archives import UNREADABLE, Member, members_of_zip, require_within
from contextgrader.grading.formats.notebooks import is_notebook, read_cells
from contextgrader.grading.intake.sites import Delivery
from contextgrader.grading.mending.submission import MAX_BYTES, MAX_FILES, PROBLEM_FILE, RECEIPTS
from contextgrader.grading.problems import NotGradable
from contextgrader.grading.store.labs import Lab


def read_delivery(delivery: Delivery) -> Files:
    """Return the files, with a zip of notebooks unpacked. If that fails, return a file that says why."""
    files: Files = {}
    try:
        require_within(delivery.members, MAX_FILES, MAX_BYTES)
        for member in _unpacked(delivery.members):
            content = member.read()
            if files.setdefault(member.name, content) != content:
                raise NotGradable(f"it holds two different files called {member.name}")
        if without_clashes(files) != files:
            raise NotGradable("it holds a file and a folder of the same name")
    except (NotGradable, *UNREADABLE) as error:
        return stand_in(error)
    from_exchange = delivery.origin.lab and not delivery.origin.sender.site
    # A student could upload a timestamp of their own.
    return {n: data for n, data in files.items() if from_exchange or n.rpartition("/")[2] not in RECEIPTS}


def stand_in(cause: object) -> Files:
    return {PROBLEM_FILE: f"the upload could not be taken in: {cause}".encode(errors="replace")}


def homes(files: Files, labs: list[Lab]) -> dict[str, tuple[str, bool]]:
    """Return, for each notebook of a lab, that lab and whether the notebook has work in it."""
    found: dict[str, tuple[str, bool]] = {}
    for name in filter(is_notebook, files):
        named = [
            lab.name for lab in labs if lab.name in name or any(m.file_name in name for m in lab.masters)
        ]
        try:
            cells = read_cells(name, files[name])
        except NotGradable:
            found |= {name: (named[0], True)} if len(named) == 1 else {}
            continue
        fits = [(lab.name, m) for lab in labs for m in lab.masters if m.resembles(cells)]
        if fits:
            lab, master = max(fits, key=lambda fit: (fit[1].likeness(cells), fit[0] in named))
            found[name] = lab, bool(master.work_in(cells))
    return found


def files_for(lab: str, files: Files, found: dict[str, tuple[str, bool]], labs: list[Lab]) -> Files:
    """Return the files less what belongs to other labs, and less any folder that holds all the rest."""
    others = {each.name for each in labs} - {lab}
    if lab in (home for home, _ in found.values()):
        files = {
            name: content
            for name, content in files.items()
            if (found[name][0] == lab if name in found else others.isdisjoint(name.split("/")))
        }
    while len({name.partition("/")[0] for name in files}) == 1 and all("/" in name for name in files):
        files = {name.partition("/")[2]: content for name, content in files.items()}
    return files


def _unpacked(members: list[Member]) -> list[Member]:
    has_notebook = any(is_notebook(member.name) for member in members)
    zips = [member for member in members if member.name.lower().endswith(".zip")]
    for packed in zips:
        with contextlib.suppress(*(NotGradable, *UNREADABLE) if has_notebook else ()):
            inside = members_of_zip(packed.read())
            if any(is_notebook(member.name) for member in inside):  # otherwise it is data
                folder = (packed.parts[-1][:-4] or "zip",) if has_notebook or len(zips) > 1 else ()
                members = [member for member in members if member is not packed]
                members += [dataclasses.replace(member, parts=folder + member.parts) for member in inside]
        require_within(members, MAX_FILES, MAX_BYTES)
    return members
