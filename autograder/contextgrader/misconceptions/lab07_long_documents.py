"""Usual mistakes in lab 07."""

import json
from collections.abc import Callable

from contextgrader.misconceptions.shared import EXACT_FIT, KEEP_GOING
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.chunking import pack_chunks
from contextkeeper.findings import PRIORITIES, Finding, merge_findings
from contextkeeper.mapreduce import reduce_texts
from contextkeeper.tiers import choose_tiers

USUAL: Usual = {}

OVERLAP_FIRST = edit("min(overlap_tokens, budget_tokens - sizes[stop])", "overlap_tokens")

USUAL[pack_chunks] = {
    "A chunk is a slice, so `stop` is one past its last sentence.": {
        "gives the last sentence's index as `stop`": edit("(start, stop)", "(start, stop - 1)")
    },
    "The last chunk is rarely full. Add it after the loop.": {
        "never adds the last chunk": edit("return chunks", "return chunks[:-1]")
    },
    EXACT_FIT: {"treats an exact fit as too large": edit("budget_tokens", "budget_tokens - 1")},
    "A sentence may depend on the one before it, so each chunk repeats the end of the last.": {
        "makes no overlap": edit("overlap_tokens", "0")
    },
    "The new sentence comes first. The overlap gets only the room that it leaves.": {
        "lets the overlap leave no room for the first new sentence": OVERLAP_FIRST
    },
    "The repeated sentences are sent too.": {
        "does not count the overlap in the chunk's size": OVERLAP_FIRST | edit("= repeated_tokens + ", "= ")
    },
    "Add up the sizes of the sentences that you repeat.": {
        "measures the overlap in sentences, not in tokens": (
            OVERLAP_FIRST | edit("repeated_tokens + sizes[start - 1]", "stop - start + 1")
        )
    },
}


def collect_findings(chunks: list[str], ask: Callable[[str], str]) -> tuple[list[Finding], list[int]]:
    findings, failed = [], []
    for index, chunk in enumerate(chunks):
        try:
            reply, found = ask(chunk), []
            for item in json.loads(reply[reply.index("[") : reply.rindex("]") + 1]):
                if item["priority"] not in PRIORITIES:
                    raise ValueError("no such priority")
                found.append(Finding(item["text"], item["priority"], (index,)))
            findings.extend(found)
        except Exception:
            failed.append(index)
    return findings, failed


USUAL[collect_findings] = {
    'Models often put words around their JSON. Cut from the first "[" to the last "]".': {
        "reads the whole reply as JSON": edit('[reply.index("[") : reply.rindex("]") + 1]', "")
    },
    'A finding\'s text can hold brackets too. Cut at the last "]".': {
        'cuts the list at the first "]"': edit("rindex", "index")
    },
    "A model can invent a priority. Then its chunk has failed.": {
        "does not test the priority against PRIORITIES": edit('item["priority"] not in PRIORITIES', "False")
    },
    "Collect a chunk's findings in a list of their own. Add them only when all are good.": {
        "keeps the first findings of a chunk that then fails": edit("found.append", "findings.append")
    },
    '"Nothing found" is a good reply.': {
        "treats an empty list as a failure": edit(
            ".extend(found)", ".extend(found) if found else failed.append(index)"
        )
    },
}

MOST_URGENT = "min((finding.priority for finding in group), key=PRIORITIES.index)"
ALL_CHUNKS = "{index for finding in group for index in finding.chunks}"
REPEATED_CHUNKS = edit(ALL_CHUNKS, "[index for finding in group for index in finding.chunks]")

USUAL[merge_findings] = {
    "Two findings are the same when their keys are equal.": {
        "compares the texts themselves, not key(text)": edit("key(finding.text)", "finding.text")
    },
    "A merged finding has the text of its first copy.": {
        "keeps the last text, not the first": edit("group[0]", "group[-1]")
    },
    "Rank a priority by its place in PRIORITIES: the lowest index is the most urgent.": {
        "keeps the first priority, not the most urgent": edit(MOST_URGENT, "group[0].priority"),
        "keeps the last priority, not the most urgent": edit(MOST_URGENT, "group[-1].priority"),
        "keeps the least urgent priority": edit("min(", "max("),
        "compares priorities by the alphabet": edit(", key=PRIORITIES.index", ""),
        "sorts the priorities by the alphabet": edit(
            "PRIORITIES.index(finding.priority)", "finding.priority"
        ),
    },
    "A merged finding has the chunks of all its copies, each once, in rising order.": {
        "keeps only the first copy's chunks": edit(ALL_CHUNKS, "group[0].chunks"),
        "does not remove repeated chunks": REPEATED_CHUNKS,
        "joins the chunks without sorting them or removing repeats": REPEATED_CHUNKS | edit("(sorted", "("),
    },
    "The most urgent finding goes first.": {
        "does not sort by priority": edit("PRIORITIES.index(finding.priority)", "0")
    },
}

USUAL[reduce_texts] = {
    "A text that is alone in its group may have to get shorter before it can join another.": {
        "does not combine a group of one": edit("combine(group)", "combine(group) if group[1:] else group[0]")
    },
    "The reduce step is a request too, and must fit the budget.": {
        "combines all the texts in one call": lambda texts, budget, count, combine: combine(texts)
    },
    "Fill each group by tokens: as many neighbours as fit the budget.": {
        "combines the texts in pairs, whatever their size": lambda texts, budget, count, combine: (
            reduce_texts(texts, 2, lambda _: 1, combine)
        )
    },
}

USUAL[choose_tiers] = {
    "On a tie, the earlier in `documents` goes first.": {
        "breaks a tie by the order of `relevance`": edit("sorted(documents", "sorted(relevance")
    },
    "All the documents share one budget.": {
        "does not subtract a chosen tier's cost from the budget": edit("-= tokens", "-= 0")
    },
    "Relevance says which tiers a document may use. It must also fit.": {
        "ignores the budget": edit("count(documents[title][tier])", "0")
    },
    "Step down until a tier fits.": {
        "does not try a shorter tier when the longest allowed one is too large": edit(
            "    break", "if relevance[title] >= floor: break"
        )
    },
    "Try the tiers from the longest to the shortest. Stop at the first that is allowed and fits.": {
        "gives the shortest tier that is allowed, not the longest": edit(
            "TIER_FLOORS.items()", "reversed(TIER_FLOORS.items())"
        )
    },
    KEEP_GOING: {
        "stops at the first document that does not fit": edit("break", "break\n        else: break")
    },
    "The most relevant document chooses first.": {
        "does not sort the documents by relevance": edit("-relevance[title]", "0")
    },
    "A relevance that equals the floor is enough.": {
        "needs a relevance above the floor, not equal to it": edit(">= floor", "> floor")
    },
    "A document may use a tier only if its relevance reaches that tier's floor.": {
        "ignores the floors": edit("relevance[title] >= floor and ", "")
    },
}
