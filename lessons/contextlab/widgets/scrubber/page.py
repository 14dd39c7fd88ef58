"""All that the scrubber shows of one request."""

from contextlab.messages import starts_exchange
from contextlab.pictures import Picture, budget_bar, fact_chips, note, stack
from contextlab.pictures.base import GREY, RED
from contextlab.pictures.conversation import fate_strip, transcript_row
from contextlab.simulation import Replay, Request
from contextlab.simulation.pieces import readable, speaker, spoken
from contextlab.widgets.scrubber.reader import PREVIEW_CHARACTERS, folded, reader
from contextlab.widgets.scrubber.search import Search
from contextlab.widgets.scrubber.timeline import COLOURS, presence, timeline

NEWEST_CHARACTERS = 20_000


def request_page(replay: Replay, number: int, words: str, section: str) -> Picture:
    """`number` counts from 1. What changes in height comes last, so that the rest stays still."""
    request, search = replay.requests[number - 1], Search(words) if words.strip() else None
    pictures = [timeline(replay, number)]
    if search:
        pictures.append(presence(replay, number, search.words, search.first_holder))
    if parts := {name: tokens for name, tokens in request.parts.items() if tokens}:
        colours = [COLOURS[name] for name in parts]
        pictures += [budget_bar(parts, replay.limit_tokens, colours), fate_strip(request.fates)]
    pictures.append(_newest(request, f"Request {number:,} of {len(replay):,}, in turn {request.turn:,}"))
    if request.error:
        cause = f"{type(request.error).__name__}: {request.error}"[:400]
        return stack(*pictures, note(f"✗ The manager could not make this request. {cause}", RED))
    if request.refusal:
        pictures.append(note(f"✗ The API would refuse this request: {request.refusal}", RED))
    elif request.told:
        pictures.append(fact_chips(request.told, request.surviving))
    if search:
        pictures.append(search.verdict(replay, number))
    return stack(*pictures, reader(request.pieces, section, search.pattern if search else None))


def _newest(request: Request, title: str) -> Picture:
    """What the person asked in this turn and, in a tool loop, the step that this request follows."""
    messages = request.conversation.messages
    asked = next((at for at in range(request.index, -1, -1) if starts_exchange(messages[at])), request.index)
    rows, lines = [], []
    for index in sorted({asked, max(asked, request.index - 1), request.index}):
        if content := spoken(messages[index]):
            label = speaker(content[-1], messages[index]["role"])
            text = "\n".join(map(readable, content))
            body = folded(text, None, NEWEST_CHARACTERS)
            rows.append(transcript_row(label, GREY, body, aside=f"message {index + 1:,}"))
            lines.append(f"{label}: {text[:PREVIEW_CHARACTERS]}")
    return stack(Picture("".join(rows), "\n".join(lines)), title=title)
