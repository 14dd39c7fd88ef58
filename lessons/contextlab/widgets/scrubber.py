"""The turn scrubber."""

import functools

from contextlab.facts import Conversation
from contextlab.messages import starts_exchange
from contextlab.pictures import Picture, budget_bar, fact_chips, fate_strip, note, show_messages, stack
from contextlab.pictures.base import RED
from contextlab.simulation import Manager, Run, Strategy, simulate
from contextlab.widgets.explorer import Explorer, calmly, slider


def turn_picture(run: Run, turn: int) -> Picture:
    """The last request of this turn, or the refused one if the run never got so far."""
    request = next(request for request in reversed(run.requests) if request.turn <= turn)
    pictures = [budget_bar(request.parts, run.limit_tokens), fate_strip(request.fates)]
    if request.refusal:
        return stack(*pictures, note(f"✗ The API refused turn {request.turn}: {request.refusal}", RED))
    if request.told:
        pictures.append(fact_chips(request.told, request.surviving))
    opening = show_messages(request.messages[:1], title="The request opens with", characters=330)
    return stack(*pictures, opening)


def turn_scrubber(manager: Manager | Strategy, conversation: Conversation, limit_tokens: int) -> Explorer:
    """Step through a conversation as a fresh manager, or a function from history to request, handles it."""
    title = "What can the model still see at this turn?"
    turns = max(1, sum(map(starts_exchange, conversation.messages)))
    replay = functools.cache(lambda: simulate(manager, conversation, limit_tokens))
    first = calmly(lambda: turn_picture(replay(), turns))
    # A replay that failed is not tried again: it has left the manager half full.
    draw = (lambda turn: turn_picture(replay(), turn)) if replay.cache_info().currsize else lambda turn: first
    return Explorer(title, draw, turn=slider("Turn", turns, 1, turns))
