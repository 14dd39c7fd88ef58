"""Usual mistakes in lab 12."""

import re

from contextgrader.capstone.traces import Trace
from contextgrader.labs.lab12_capstone.choosing import choose_techniques
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.entities import link_entities
from contextlab.material.boatyard import blank_figures

USUAL: Usual = {}


def diagnose(trace: Trace, aliases: dict[str, list[str]]) -> str:
    texts = trace.question, "\n".join(trace.recalled)
    asked_jobs, found_jobs = (set(re.findall(r"J-\d+", text)) for text in texts)
    asked_boats, found_boats = (set().union(*link_entities(text, aliases)) for text in texts)
    if trace.value in "\n".join(trace.lines):
        return "healthy"
    if blank_figures(trace.evidence) in blank_figures("\n".join(trace.summary)):
        return "drift"
    if asked_jobs and found_jobs - asked_jobs:
        return "vector-only"
    return "entity" if asked_boats and found_boats - asked_boats else "amnesia"


USUAL[diagnose] = {
    "Test this first. The figure is a part of a line, so look inside each line.": {
        "never finds the figure in the lines that were sent": edit(r'"\n".join(trace.lines)', "trace.lines")
    },
    "The request is healthy if trace.value is in any line.": {
        "looks for the whole sentence, not for the figure": (
            edit("trace.value", "trace.evidence") | edit("trace.lines", "trace.recalled + trace.recent")
        )
    },
    "A failure needs its own sign in the trace. Having a summary or a search is not a sign.": {
        "calls it drift whenever there is a summary": edit("blank_figures(trace.evidence) in ", "")
    },
    "Blank the figures on both sides, and look inside each line: it may start with a bullet.": {
        "never finds the evidence's sentence in the summary": edit(
            "if blank_figures", "if False and blank_figures"
        )
    },
    "The search must also have found other jobs.": {
        "says vector-only for any question with a job's id": edit(" and found_jobs - asked_jobs", "")
    },
    "The search must have found other jobs.": {
        "says vector-only when the search found anything at all": edit(
            "found_jobs - asked_jobs", "trace.recalled"
        )
    },
    "The search must also have found a note on another boat.": {
        "says entity for any question that names a boat or an owner": edit(
            " and found_boats - asked_boats", ""
        )
    },
    "The search must have found a note on another boat.": {
        "says entity when the search found anything at all": edit(
            "found_boats - asked_boats", "trace.recalled"
        )
    },
    "The question must name a boat or an owner.": {
        "says entity although the question names nobody": edit("asked_boats and ", "")
    },
}

USUAL[choose_techniques] = {
    "Whatever fits its budget, even exactly, is sent whole.": {
        "treats a history that fits exactly as too large": edit("> workload.history", ">= workload.history"),
        "treats sources that fit exactly as too large": edit("> workload.source", ">= workload.source"),
    },
    "The history is turns * turn_tokens.": {
        "compares one turn with the budget, not the whole session": edit("workload.turns * ", "")
    },
    "Sources that fit are sent whole, whatever the question.": {
        "chooses a technique for sources that fit": edit("workload.source_budget_tokens", "0")
    },
    "A history that fits is sent whole, with its rules and its details.": {
        "pins rules even when the history fits": edit('"pins": prunes and', '"pins":'),
        "adds an archive even when the history fits": edit('"archive": prunes and', '"archive":'),
    },
    "Keywords improve a search, so they need one: archive, retrieval or entity memory.": {
        "adds keywords even when nothing is searched": edit("searches and ", ""),
        "adds keywords only with retrieval": edit("searches and", 'wanted.get("retrieval") and'),
    },
}
