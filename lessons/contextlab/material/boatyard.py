"""The capstone's material: a week in an invented boatyard's office, which ends in five kinds of question.

The seed picks the boats, the figures and the order.
"""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from string import Template
from typing import Any

from contextlab.messages import Message, assistant, text_of, tool_result, tool_use, user
from contextlab.samples.dice import Dice

KINDS = ("rule", "figure", "job", "owner", "follow-up")
BOATS, RULES, CHATS, SHEETS_A_CALL, QUESTIONS_OF_A_KIND = 6, 3, 6, 3, 4
LOG_LINES = 140  # more than any limit that the capstone uses

FIGURE = re.compile(r"(?:about )?(£?)(?<![\w,-])(\d(?:[\d,]*\d)?)")  # but not the digits of an id

Exchange = list[Message]


@lru_cache(maxsize=1_024)  # every search looks up the vector of every note by this
def blank_figures(text: str) -> str:
    """The text with "#" for each figure, exact or rough. An id such as J-4471 stays."""
    return FIGURE.sub("#", text)


@dataclass(frozen=True)
class Probe:
    """A question, and what its request must hold."""

    kind: str
    question: str
    evidence: str  # the sentence that answers it
    value: str  # the figure in that sentence, which stands nowhere else in the conversation
    names: tuple[str, ...] = ()  # an owner and their boat, if the question gives only the owner
    corrects: str = ""  # the figure that was given first, if the evidence is a correction

    def answered_by(self, request: list[Message]) -> bool:
        """Is the figure there? And, for an owner, some line that says which boat is theirs?"""
        text = text_of(request)
        return self.value in text and any(all(n in line for n in self.names) for line in text.splitlines())


@dataclass(frozen=True, repr=False)
class Week:
    messages: list[Message]
    probes: dict[int, Probe]  # by the index of the message that asks
    aliases: dict[str, list[str]]  # the yard's register: {"B1": ["Kittiwake", "Mr Hale"], ...}

    def __repr__(self) -> str:
        return f"<A week at the boatyard: {len(self.messages)} messages, {len(self.probes)} questions>"


@cache
def script() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("boatyard.toml").read_text(encoding="utf-8"))


def _fill(text: str, **slots: str) -> str:
    return Template(text).safe_substitute(slots)


def boatyard_week(seed: int = 0) -> Week:
    """Boats arrive and rules are laid down; work goes on; and then come the questions."""
    writer, written = _Writer(Dice(f"boatyard {seed}"), set()), script()
    corrector = _Writer(Dice(f"corrections {seed}"), writer.used)
    shuffled = writer.dice.shuffled
    boats = shuffled(written["boats"])[:BOATS]
    arrivals = [writer.exchange(arrival, written["welcomes"]) for _, _, arrival in boats]
    rules = [writer.statement("rule", rule) for rule in shuffled(written["rules"])[:RULES]]
    jobs = [writer.sheets(said) for said in shuffled(written["sheet_requests"])]
    chats = [writer.exchange(said, [reply]) for said, reply in shuffled(written["chat"])[: CHATS + 1]]

    subjects = shuffled((boat, owner, topic) for boat, owner, _ in boats for topic in written["topics"])
    notes = [writer.note(*subject, by_owner=number % 2 == 1) for number, subject in enumerate(subjects)]
    for number in (number for number in range(len(notes)) if number % 4 < 2):  # half of each kind
        notes[number] = corrector.correct(*notes[number], pattern=subjects[number][2]["values"])
    asked = [*rules, *jobs[:QUESTIONS_OF_A_KIND], *notes[: 2 * QUESTIONS_OF_A_KIND]]
    endings: list[list[Exchange | Probe]] = [[probe] for _, probe in asked]
    for number, aside in enumerate(written["asides"]):
        exchange, probe = writer.statement("follow-up", aside)
        endings.append([exchange, probe] if number else [exchange, chats.pop(), probe])

    opening = shuffled([*arrivals, *(exchange for exchange, _ in rules)])
    work = shuffled([*chats, *(exchange for exchange, _ in jobs + notes)])
    work.insert(2, writer.log())
    messages: list[Message] = []
    probes: dict[int, Probe] = {}
    for step in [*opening, *work, *(step for ending in shuffled(endings) for step in ending)]:
        if isinstance(step, Probe):
            probes[len(messages)] = step
        messages += writer.exchange(step.question, written["answers"]) if isinstance(step, Probe) else step
    return Week(messages, probes, {f"B{n}": [boat, owner] for n, (boat, owner, _) in enumerate(boats, 1)})


def everything_said() -> list[str]:
    """The person's messages, the job sheets and the questions of every seed, with their figures blanked."""
    written = script()
    texts = [said for said, _ in written["chat"]] + written["sheet_requests"] + [written["log"]["say"]]
    for plant in written["rules"] + written["asides"]:
        texts += _wordings(plant)
    for job, work in written["jobs"]:
        texts += _wordings(written["job"], job=job, work=work)
    for boat, owner, arrival in written["boats"]:
        texts.append(arrival)
        for topic in written["topics"]:
            texts += [*_wordings(topic, boat=boat), _fill(topic["ask"], boat=f"{owner}'s boat")]
    return [*map(blank_figures, texts)]


def _wordings(plant: dict[str, Any], **slots: str) -> list[str]:
    says = plant["say"] if isinstance(plant["say"], list) else [plant["say"]]
    value = plant["values"].replace("%", "1").replace("#", "1")  # any figure will do, but its unit stays
    return [_fill(text, value=value, **slots) for text in [*says, plant["ask"]]]


class _Writer:
    def __init__(self, dice: Dice, used: set[str]) -> None:
        self.dice = dice
        self.used = used  # no figure is given twice
        self._jobs = dice.shuffled(script()["jobs"])

    def exchange(self, said: str, replies: list[str]) -> Exchange:
        return [user(said), assistant(self.dice.draw(replies))]

    def statement(self, kind: str, written: dict[str, str]) -> tuple[Exchange, Probe]:
        probe = self._probe(kind, written["ask"], written["say"], written["values"])
        return self.exchange(probe.evidence, [written["reply"]]), probe

    def note(self, boat: str, owner: str, topic: dict[str, Any], *, by_owner: bool) -> tuple[Exchange, Probe]:
        said = _fill(self.dice.draw(topic["say"]), boat=boat)
        question = _fill(topic["ask"], boat=f"{owner}'s boat" if by_owner else boat)
        kind, names = ("owner", (owner, boat)) if by_owner else ("figure", ())
        probe = self._probe(kind, question, said, topic["values"], names)
        return self.exchange(probe.evidence, script()["acknowledgements"]), probe

    def correct(self, note: Exchange, old: Probe, pattern: str) -> tuple[Exchange, Probe]:
        """The note, and straight after it an exchange that replaces its figure."""
        new = self._probe(old.kind, old.question, self.dice.draw(script()["corrections"]), pattern, old.names)
        return note + self.exchange(new.evidence, script()["corrected"]), replace(new, corrects=old.value)

    def sheets(self, said: str) -> tuple[Exchange, Probe]:
        """Several job sheets from a tool, and a question about one of them."""
        sheet, probes = script()["job"], []
        for _ in range(SHEETS_A_CALL):
            job, work = self._jobs.pop()
            question, line = _fill(sheet["ask"], job=job), _fill(sheet["say"], job=job, work=work)
            probes.append(self._probe("job", question, line, sheet["values"]))
        result = "\n".join(probe.evidence for probe in self.dice.shuffled(probes))
        return self._with_tool(said, "next_sheets", result, self.dice.draw(script()["filed"])), probes[0]

    def log(self) -> Exchange:
        lines = (f"T{n // 12:02}h{n % 12 * 5:02} V{229 + n * n % 7} A{11 + n % 5}" for n in range(LOG_LINES))
        return self._with_tool(
            script()["log"]["say"], "meter_log", "\n".join(lines), script()["log"]["reply"]
        )

    def _with_tool(self, said: str, tool: str, result: str, reply: str) -> Exchange:
        call_id = self.dice.call_id()
        call, answer = assistant([tool_use(call_id, tool)]), user([tool_result(call_id, result)])
        return [user(said), call, answer, assistant(reply)]

    def _probe(self, kind: str, question: str, said: str, pattern: str, names: tuple[str, ...] = ()) -> Probe:
        while (value := self.dice.draw(pattern)) in self.used:
            pass
        self.used.add(value)
        return Probe(kind, question, _fill(said, value=value), value, names)
