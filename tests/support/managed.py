"""Small conversations for the manager's tests."""

import random

from contextlab.messages import assistant, tool_result, tool_use, user

WORDS = "deploy cache index query retry schema ticket invoice latency branch refund release shard backlog"
TOOLS = [{"name": "run", "description": "Run a command.", "input_schema": {"type": "object"}}]


def quarter(text):
    return -(-len(text) // 4)


def prose(tokens, seed=0):
    """About this many tokens under `quarter`."""
    rng = random.Random(seed)
    sentences = (" ".join(rng.choices(WORDS.split(), k=6)).capitalize() + "." for _ in range(tokens // 8 + 1))
    return " ".join(sentences)[: tokens * 4].strip()


def small_talk(exchanges, tokens=40, seed=0):
    roles = [user, assistant] * exchanges
    return [role(prose(tokens, f"{seed} {n}")) for n, role in enumerate(roles)]


def tool_step(call_id, result, *before, **arguments):
    return [assistant([*before, tool_use(call_id, "run", **arguments)]), user([tool_result(call_id, result)])]


def feed(manager, messages):
    """Add the messages as an application would, and return the request after each of the user's."""
    requests = []
    for message in messages:
        manager.add(message)
        if message["role"] == "user":
            requests.append(manager.context())
    return requests
