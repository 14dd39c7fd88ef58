"""The jobs: follow a frost alarm from the log to a sensor, a zone, a person or a machine."""

import functools
import re
import tomllib
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from pathlib import Path
from random import Random

from contextlab.agents.files import Folder, file_tools
from contextlab.agents.reading import records_in
from contextlab.agents.runs import Job
from contextlab.agents.tools import Tool
from contextlab.errors import ContextLabError

NURSERY = Folder(Path(__file__).with_name("folder"))
TO_THE_PHONE = ("sensor", "zone", "grower", "phone")
ROUTES = {  # from an alarm to each kind of subject
    "heater": ("sensor", "zone", "heater"),
    "sensor": ("sensor",),
    "zone": ("sensor", "zone"),
    "grower": ("sensor", "zone", "grower"),
}


def alarm_job(alarm: str = "A-47", files: Mapping[str, str] = NURSERY) -> Job:
    """Find who to call about one alarm, with three file tools."""
    return _job({alarm: TO_THE_PHONE}, files, file_tools(files))


def morning_job(seed: int = 0, alarms: int = 5) -> Job:
    """Follow up from one to six alarms, with the file tools and 24 more.

    The seed picks the alarms and the questions. It does not change the amount of work: each alarm is in
    another zone, and the kinds of question come in a fixed order.
    """
    rng, files = Random(seed), dict(NURSERY)
    records, logs = records_in("\n".join(files.values())), _logs_by_alarm(files)
    shuffled = rng.sample(sorted(logs), len(logs))
    by_zone = {records[records[alarm, "sensor"], "zone"]: alarm for alarm in shuffled}
    if not 1 <= alarms <= len(by_zone):
        raise ContextLabError(f"alarms is {alarms}; a job can have from 1 to {len(by_zone)}")
    unused, chains = rng.sample(sorted(_services()), len(_services())), {}
    for alarm, kind in zip(sorted([*by_zone.values()][:alarms]), cycle(ROUTES)):
        field = next(field for field in unused if _services()[field][0] == kind)
        unused.remove(field)
        chains[alarm] = (*ROUTES[kind], field)
    return _job(chains, files, [*file_tools(files), *map(_service, _services())])


def quick_job() -> Job:
    """One question that one small file answers."""
    task = "Find the phone of imogen in people.txt."
    return Job(task, ("imogen phone=555-0142",), file_tools(NURSERY), NURSERY)


def _job(chains: Mapping[str, Sequence[str]], files: Mapping[str, str], tools: list[Tool]) -> Job:
    records, logs = records_in("\n".join(files.values())), _logs_by_alarm(files)
    lines, facts = [], []
    for subject, (first, *others) in chains.items():
        rest = "".join(
            f", then {'their' if before == 'grower' else 'its'} {field}"
            for before, field in pairwise([first, *others])
        )
        lines.append(f"Find the {first} of {subject} in {logs[subject]}{rest}.")
        for field in (first, *others):
            value = records.get((subject, field)) or _reading(field, subject)
            facts.append(f"{subject} {field}={value}")
            subject = value
    return Job("\n".join(lines), tuple(facts), tools, files)


def _logs_by_alarm(files: Mapping[str, str]) -> dict[str, str]:
    return {alarm: path for path, text in files.items() for alarm in re.findall(r"\bA-\d+", text)}


@functools.cache
def _services() -> dict[str, tuple[str, int, int, str, str]]:
    return tomllib.loads(Path(__file__).with_name("services.toml").read_text(encoding="utf-8"))


def _reading(field: str, subject: str) -> str:
    _, low, high, unit, _ = _services()[field]
    return f"{Random(f'{subject} {field}').randint(low, high)}{unit}"


def _service(field: str) -> Tool:
    def tool(name: str) -> str:
        return f"{name} {field}={_reading(field, name)}"

    kind, *_, purpose = _services()[field]
    tool.__name__ = f"get_{field}"
    tool.__doc__ = f"{purpose} Give the name of one {kind}, exactly as the nursery's files write it."
    return tool
