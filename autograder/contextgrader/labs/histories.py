"""Small seeded conversations for checks, short enough to read in a failure message, and their sizes."""

from collections.abc import Iterable
from random import Random

from contextgrader.describe import brief
from contextgrader.exercise import Mistake
from contextlab.messages import Message, assistant, exchanges, text_of, tool_result, tool_use, user

WORDS = (  # noqa: SIM905
    "order refund parcel invoice branch deploy cache ticket dose visit label route audit quota "
    "driver backup ledger sensor roster permit"
).split()


def words(rng: Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def count_words(text: str) -> int:
    """A counter that a learner can follow by eye: one token a word."""
    return len(text.split())


def count_message(message: Message) -> int:
    return count_words(text_of([message]))


def count_history(messages: list[Message]) -> int:
    return sum(map(count_message, messages))


def count_exchanges(messages: list[Message]) -> list[int]:
    return [count_history(exchange) for exchange in exchanges(messages)]


def flat(groups: Iterable[list[Message]]) -> list[Message]:
    return [message for group in groups for message in group]


def calls(*ids: str) -> Message:
    return assistant([tool_use(call_id, "look_up") for call_id in ids])


def history(
    rng: Random, size: int, *, tools: float = 0.0, longest: int = 4, pending: bool = False
) -> list[Message]:
    """`size` exchanges, no two messages alike. `tools` is the chance of each further tool step.

    With `pending`, the last exchange is a question that has no answer yet.
    """
    messages: list[Message] = []
    made = 0
    for number in range(1, size + 1):
        messages.append(user(f"Q{number}: {words(rng, rng.randint(1, longest))}"))
        if pending and number == size:
            break
        while rng.random() < tools:
            ids = [f"c{made + offset}" for offset in range(1, rng.choice([1, 1, 2]) + 1)]
            made += len(ids)
            results = [tool_result(call_id, words(rng, rng.randint(1, longest))) for call_id in ids]
            messages += [calls(*ids), user(results)]
        messages.append(assistant(f"A{number}: {words(rng, rng.randint(1, longest))}"))
    return messages


def kept_exchanges(messages: list[Message], sent: list[Message]) -> list[int]:
    """Which exchanges of `messages` were sent. It is a mistake to send anything but whole ones, in order."""
    groups = exchanges(messages)
    kept = [index for index, group in enumerate(groups) if any(message in sent for message in group)]
    whole = flat(groups[index] for index in kept)
    got = f"Got {brief(sent)}."
    if any(message not in messages for message in sent):
        raise Mistake("gave something that is not one of the messages", got)
    if any(message not in sent for message in whole):
        concept = (
            "An answer makes no sense without its question. The API refuses a tool result without its call."
        )
        raise Mistake("split an exchange", got, concept=concept)
    if sent != whole:
        concept = "The model reads the messages as a story: each once, in the order in which they were said."
        fault = "sent a message twice" if len(sent) > len(whole) else "changed the order of the messages"
        raise Mistake(fault, got, concept=concept)
    return kept


def summarised_other_messages(removed: list[Message], summarised: list[Message]) -> Mistake:
    detail = f"It removed {brief(removed)} but summarised {brief(summarised)}."
    concept = "Every message is either still sent or covered by the summary, and none is both."
    return Mistake("did not summarise exactly the messages that it removed", detail, concept=concept)
