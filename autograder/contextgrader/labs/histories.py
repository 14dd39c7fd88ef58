"""Small seeded conversations for checks: short enough to read in a failure message."""

from random import Random

from contextlab.messages import Message, assistant, text_of, tool_result, tool_use, user

WORDS = (  # noqa: SIM905
    "order refund parcel invoice branch deploy cache ticket dose visit label route audit quota "
    "driver backup ledger sensor roster permit"
).split()


def words(rng: Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


def count_words(message: Message) -> int:
    """A counter that a learner can follow by eye: one token a word."""
    return len(text_of([message]).split())


def history(
    rng: Random, exchanges: int, *, tools: float = 0.0, longest: int = 4, pending: bool = False
) -> list[Message]:
    """Exchanges in which no two messages are alike. `tools` is the chance of each further tool step.

    With `pending`, the last exchange is a question that has no answer yet.
    """
    messages: list[Message] = []
    calls = 0
    for number in range(1, exchanges + 1):
        messages.append(user(f"Q{number}: {words(rng, rng.randint(1, longest))}"))
        if pending and number == exchanges:
            break
        while rng.random() < tools:
            ids = [f"c{calls + offset}" for offset in range(1, rng.choice([1, 1, 2]) + 1)]
            calls += len(ids)
            messages.append(assistant([tool_use(call_id, "look_up") for call_id in ids]))
            messages.append(
                user([tool_result(call_id, words(rng, rng.randint(1, longest))) for call_id in ids])
            )
        messages.append(assistant(f"A{number}: {words(rng, rng.randint(1, longest))}"))
    return messages
