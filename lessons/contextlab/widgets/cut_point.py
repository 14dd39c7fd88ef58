"""The cut-point slider."""

from collections.abc import Callable
from numbers import Integral

from contextlab.messages import Message, plain, starts_exchange, user
from contextlab.pictures import Picture, note, show_messages, stack
from contextlab.pictures.base import GREEN, ORANGE, RED
from contextlab.rules import violations
from contextlab.widgets.explorer import Explorer, slider, switch

Cut = Callable[[list[Message], int], int]  # (history, target) -> the index of the first message kept


def cut_picture(messages: list[Message], target: int, cut: int) -> Picture:
    """What is left once messages[:cut] give way to a summary, and what the API would make of it."""
    if not isinstance(cut, Integral) or not 0 <= cut <= len(messages):
        return note(f"A cut is a whole number from 0 to {len(messages)}, but the function gave {cut!r:.60}.")
    faults = violations([user("(summary)"), *messages[cut:]], prefill=True)
    remarks = {cut + fault.index - 1: fault.kind.replace("_", " ") for fault in faults}
    if faults:
        verdict = note(f"✗ Refused. {faults[0].text}", RED)
    elif cut == len(messages):
        verdict = note("! Accepted, but only the summary is left: even the newest message is gone.", ORANGE)
    elif not starts_exchange(messages[cut]):
        verdict = note("! Accepted, but a turn is split: its question is dropped.", ORANGE)
    else:
        verdict = note("✓ Accepted, and every turn that is left is whole.", GREEN)
    move = f"Target {target}, cut at {cut}: {cut} dropped, {len(messages) - cut} kept"
    transcript = show_messages(messages, title=move, characters=80, remarks=remarks, faded=range(cut))
    return stack(transcript, verdict)  # the verdict goes last, so that its length moves nothing else


def cut_slider(messages: list[Message], cut: Cut, target: int = 0, *, adjust: bool = True) -> Explorer:
    """Cut a short history at any message, exactly there or wherever the function `cut` moves it."""

    def draw(target: int, adjust: bool) -> Picture:
        return cut_picture(messages, target, cut(plain(messages), target) if adjust else target)

    return Explorer(
        "What breaks if I cut here?",
        draw,
        target=slider("Target (messages to drop)", target, 0, len(messages)),
        adjust=switch(f"Let {getattr(cut, '__name__', 'the function')} move the cut", adjust),
    )
