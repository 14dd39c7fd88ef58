"""Usual mistakes in lab 09."""

from datetime import UTC, datetime

from contextgrader.misconceptions.shared import KEEP_GOING, STABLE_SORT
from contextgrader.misconceptions.tables import Usual, edit
from contextkeeper.entities import link_entities
from contextkeeper.memory import rank_memories, select_memories
from contextkeeper.memory_distilling import is_faithful

USUAL: Usual = {}

USUAL[link_entities] = {
    "Tom is not in 'tomorrow', and a name can come twice. Walk along the words of the text.": {
        "searches the text for each name as a substring": lambda text, aliases: [
            {entity} for entity in aliases for name in aliases[entity] if name.lower() in text.lower()
        ]
    },
    "The text and the names must lose their case, accents and punctuation in the same way.": {
        "does not put the aliases through name_words": edit("name_words(name)", "name.lower().split()")
    },
    "A name can have several words.": {"matches only names of one word": edit("range(longest", "range(1")},
    "A name can have any number of words.": {
        "matches only names of one or two words": edit("range(longest", "range(2")
    },
    "The longest name is the most exact. Take it, and go on after its last word.": {
        "takes the shortest name that matches": edit("range(longest, 0, -1)", "range(1, longest + 1)"),
        "moves on by one word after a match, so it reads inside the name": edit("len(run) or 1", "1"),
    },
    "Keep a set of ids for each name. A guess could store one person's facts under another person's id.": {
        "keeps only the last id of a shared name": edit("set(owners[run])", "{max(owners[run])}"),
        "keeps only the first id of a shared name": edit("set(owners[run])", "{min(owners[run])}"),
    },
    "There is one set for every mention.": {
        "lists a name only the first time that it is said": lambda *args: [
            set(ids) for ids in dict.fromkeys(map(frozenset, link_entities(*args)))
        ]
    },
    "Walk along the words of the text. There is one set for every mention.": {
        "lists the people in the order of `aliases`, not of the text": edit(
            "return mentions",
            "return [{entity} for entity in aliases if any(entity in ids for ids in mentions)]",
        )
    },
}

AGE = "max((now - memory.when).total_seconds() / 86_400, 0)"
RECENCY = "max(1 - age_days / RECENT_DAYS, 0)"

USUAL[rank_memories] = {
    "The best memory has the highest score.": {"puts the lowest score first": edit("-score(", "score(")},
    "On a scale of 10, importance outweighs the other two signals.": {
        "does not scale importance from 0-10 to 0-1": edit(" / 10", "")
    },
    "Importance halves smoothly: 0.5 ** (age / HALF_LIFE_DAYS).": {
        "does not let importance fade": edit("0.5 **", "1 **"),
        "halves importance in steps, not smoothly": edit("/ HALF_LIFE_DAYS", "// HALF_LIFE_DAYS"),
        "fades importance with exp(-age / HALF_LIFE_DAYS), which is too fast": edit(
            "0.5 ** ", "2.718282 ** -"
        ),
    },
    "After RECENT_DAYS a memory loses its bonus, and nothing more.": {
        "lets recency fall below 0": edit(RECENCY, "1 - age_days / RECENT_DAYS")
    },
    "`.days` drops the hours. Use total_seconds().": {
        "counts only whole days of age": edit(".total_seconds() / 86_400", ".days")
    },
    "Its age is 0. Otherwise both signals go above 1.": {
        "gives a memory from the future a negative age": edit(
            AGE, "(now - memory.when).total_seconds() / 86_400"
        )
    },
    "A memory dated after now has age 0.": {
        "takes the absolute value of a negative age": edit("(now - memory.when)", "abs(now - memory.when)")
    },
    "`now` is an argument so that the ranking can be repeated.": {
        "measures age from the computer's clock, not from `now`": lambda memories, similarities, _, weights: (
            rank_memories(memories, similarities, datetime.now(UTC), weights)
        )
    },
    "Subtract the two datetimes as they are. Python takes care of their time zones.": {
        "drops the time zones before it subtracts": edit(
            "memory.when", "memory.when.replace(tzinfo=now.tzinfo)"
        )
    },
    "WEIGHTS is only its default.": {"ignores the `weights` argument": edit("weights[", "WEIGHTS[")},
    STABLE_SORT: {"reverses the order of equal scores": edit("-score(*pair))", "score(*pair))[::-1]")},
    "The score is the weighted sum of all three signals.": {
        "ranks by similarity alone": edit(" + weights[1] * importance + weights[2] * recency", "")
    },
    "Recency is 1 for a new memory, and falls to 0.": {
        "lets recency rise with age": edit(RECENCY, "min(age_days / RECENT_DAYS, 1)")
    },
    "Recency falls in a straight line.": {
        "gives full recency until RECENT_DAYS, then none": edit(RECENCY, "age_days < RECENT_DAYS")
    },
}

ALL_THAT_IS_LEFT = "budget_tokens - sum(chosen.values())"

USUAL[select_memories] = {
    "The pins are paid for first. The shares come from what they leave.": {
        "takes the first share from the whole budget": edit("room_tokens *", "budget_tokens *")
    },
    "Each of the first two passes has its own share. Only the third uses what they leave.": {
        "fills the whole budget by rank, with no share for the newest": edit("ranked_percent", "100"),
        "lets the second pass spend what the first one left": edit(
            "room_tokens - ranked_tokens", ALL_THAT_IS_LEFT
        ),
        "has no third pass, or does not give it all the room that is left": edit(
            f"spend(ranked, {ALL_THAT_IS_LEFT})", ""
        ),
    },
    "It is 70 only by default.": {"ignores ranked_percent": edit("ranked_percent", "70")},
    "As floats, 90 * 0.7 is just under 63. Multiply first, then divide with //.": {
        "loses a token to floating point in the first share": edit(
            "room_tokens * ranked_percent // 100", "int(room_tokens * (ranked_percent / 100))"
        )
    },
    "The second share is for the newest memories.": {
        "takes the oldest first in the second pass": edit(", reverse=True", "")
    },
    KEEP_GOING: {
        "ends a pass at the first memory that does not fit": edit(
            "-= tokens", "-= tokens\n            elif memory not in chosen: break"
        )
    },
}

LAST_STAYS = "kept.issuperset(last_stated.values())"

USUAL[is_faithful] = {
    "A figure has a meaning only together with its day. Compare (day, figure) pairs.": {
        "compares the figures without their days": (
            edit("memory.when.date()", "0") | edit("max(days) in kept_days and ", "")
        ),
        "tests the days and the figures separately": edit("(memory.when.date(), figure)", "(0, figure)"),
    },
    "Every day in after must be in before, even a day with no figure.": {
        "does not test for an invented day": edit("kept_days <= days and ", "")
    },
    "Every figure in after must be in before, on the same day.": {
        "does not test for an invented figure": edit(" and kept <= stated", "")
    },
    "The newest memory matters, even with no figure in it.": {
        "does not test that the newest day is still there": edit("max(days) in kept_days and ", "")
    },
    "Each figure must stay on the last day on which it was stated. Only its earlier repeats may go.": {
        "does not test for a lost figure": edit(LAST_STAYS, "True"),
        "accepts a figure that survives only on an earlier day": edit(
            LAST_STAYS, "last_stated.keys() <= {figure for _, figure in kept}"
        ),
        "requires every repeat of a figure to stay": edit("last_stated.values()", "stated"),
        "requires a figure's first day to stay, not its last": edit("sorted(stated)", "sorted(stated)[::-1]"),
    },
    "The last in the list may not be the latest. Compare the days.": {
        "assumes that the memories are in date order": edit(
            "sorted(stated)",
            "[(each.when.date(), figure) for each in before for figure in figures(each.text)]",
        )
    },
    "A day may have several memories. Add each one's figures to that day's set.": {
        "keeps only one memory for each day": edit(
            "in memories for", "in {each.when.date(): each for each in memories}.values() for"
        )
    },
}
