"""The turn scrubber."""

import functools

from contextlab.facts import Conversation
from contextlab.messages import blocks, starts_exchange
from contextlab.pictures import Picture, budget_bar, fact_chips, fate_strip, note, show_messages, stack
from contextlab.pictures.base import RED
from contextlab.simulation import Manager, Request, Run, Strategy, simulate
from contextlab.widgets.explorer import Explorer, calmly, slider

MOST_REQUESTS = 200  # a longer conversation is sampled, so that the first picture comes in seconds
SAMPLES = 60


def turn_picture(run: Run, turn: int) -> Picture:
    """The last request of this turn, or the refused one if the run never got so far."""
    earlier = [request for request in run.requests if request.turn <= turn]
    return _request_picture(earlier[-1] if earlier else run.requests[0], run.limit_tokens)


def _request_picture(request: Request, limit_tokens: int) -> Picture:
    pictures = [budget_bar(request.parts, limit_tokens), fate_strip(request.fates)]
    if request.refusal:
        return stack(*pictures, note(f"✗ The API refused turn {request.turn}: {request.refusal}", RED))
    if request.told:
        pictures.append(fact_chips(request.told, request.surviving))
    pictures.append(show_messages(request.messages[:1], title="The request opens with", characters=330))
    if any(block["type"].endswith("thinking") for message in request.messages for block in blocks(message)):
        pictures.append(note("Thinking is not counted here: it was signed for other requests than these."))
    return stack(*pictures)


def _sample_picture(run: Run, number: int, total: int) -> Picture:
    request = run.requests[min(number, len(run.requests)) - 1]
    where = (
        f"Turn {request.turn:,}, after message {len(request.fates):,}. The manager was given every message, "
        f"but asked for only {SAMPLES} of the {total:,} requests, evenly spaced."
    )
    return stack(_request_picture(request, run.limit_tokens), note(where))


def turn_scrubber(manager: Manager | Strategy, conversation: Conversation, limit_tokens: int) -> Explorer:
    """Step through a conversation as a fresh manager, or a function from history to request, handles it."""
    asking = [index for index, message in enumerate(conversation.messages) if message["role"] == "user"]
    only = None
    if len(asking) > MOST_REQUESTS:
        only = {asking[number * (len(asking) - 1) // (SAMPLES - 1)] for number in range(SAMPLES)}
    replay = functools.cache(lambda: simulate(manager, conversation, limit_tokens, only=only))

    def picture(turn: int) -> Picture:
        return _sample_picture(replay(), turn, len(asking)) if only else turn_picture(replay(), turn)

    steps = SAMPLES if only else max(1, sum(map(starts_exchange, conversation.messages)))
    first = calmly(picture, steps)
    # A replay that failed is not tried again: it has left the manager half full.
    draw = picture if replay.cache_info().currsize else lambda turn: first
    control = slider("Sampled request" if only else "Turn", steps, 1, steps)
    return Explorer("What can the model still see at this turn?", draw, turn=control)
