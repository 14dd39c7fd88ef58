"""Run an agent through a week, and record what it sent for each question."""

from dataclasses import dataclass

from contextgrader.capstone.agents import Design
from contextgrader.capstone.assessment import LIMIT_TOKENS, count_message
from contextgrader.capstone.paraphraser import paraphrase
from contextkeeper.stitching import render
from contextlab.material.boatyard import Probe, Week
from contextlab.pictures import Picture
from contextlab.pictures.base import Pictured
from contextlab.pictures.traces import trace_picture


@dataclass(frozen=True, repr=False)
class Trace(Pictured):
    """One question, and the lines of its request by where they came from."""

    question: str
    evidence: str  # the sentence that answers it, as it was first said
    value: str  # the figure in that sentence
    pinned: tuple[str, ...]
    summary: tuple[str, ...]
    recalled: tuple[str, ...]  # what a search returned
    recent: tuple[str, ...]  # the window

    @property
    def lines(self) -> tuple[str, ...]:
        """Everything that was sent."""
        return self.pinned + self.summary + self.recalled + self.recent

    def picture(self, title: str = "") -> Picture:
        sections = {name: getattr(self, name) for name in ("pinned", "summary", "recalled", "recent")}
        title = f"{title} (the summary's rewording is simulated)".strip() if self.summary else title
        return trace_picture(self.question, self.evidence, sections, title=title)

    def __repr__(self) -> str:
        return f"<Trace of {self.question!r}>"


def traces(design: Design, week: Week) -> dict[Probe, Trace]:
    """A trace for each of the week's questions, in the order in which they were asked.

    A corrected figure has no trace: its evidence is two sentences, and a trace has room for one.
    """
    agent, found = design(LIMIT_TOKENS, count_message, week.aliases, paraphrase), {}
    for index, message in enumerate(week.messages):
        agent.add(message)
        if (probe := week.probes.get(index)) and not probe.corrects:
            agent.context()
            sent = agent.pinned, agent.summary.splitlines(), agent.recalled, render(agent.recent).splitlines()
            found[probe] = Trace(probe.question, probe.evidence, probe.value, *map(tuple, sent))
    return found


def failures(design: Design, week: Week, kind: str | None = None) -> list[Trace]:
    """The traces, of one kind of question or of all, in which the figure was not sent."""
    return [
        trace
        for probe, trace in traces(design, week).items()
        if kind in (None, probe.kind) and trace.value not in "\n".join(trace.lines)
    ]
