"""CPU time of one turn (add two messages, build the request), beside LangChain's SummarizationMiddleware."""

import itertools
import time
from statistics import mean

import pytest

from contextkeeper.manager import ContextManager
from contextlab.messages import assistant, text_of, tool_result, tool_use, user
from contextlab.samples import sample
from support.managed import TOOLS

TIMED_TURNS = 200  # enough to hold several prunings


def texts():
    return itertools.cycle(text_of([m]) for m in sample("support", exchanges=1_500, tools=False).messages)


def mean_ms(turn):
    times = []
    for _ in range(TIMED_TURNS):
        start = time.process_time()
        turn()
        times.append(time.process_time() - start)
    return 1_000 * mean(times)


def our_turn_ms(limit_tokens, messages):
    manager, lines = ContextManager(limit_tokens), texts()

    def turn(build=True):
        manager.add(user(next(lines)))
        if build:
            manager.context()
        manager.add(assistant(next(lines)))

    for _ in range(messages // 2):
        turn(build=False)
    turn()
    return mean_ms(turn), manager.status().prunings


def langchain_middleware(limit_tokens):
    from langchain.agents.middleware import SummarizationMiddleware
    from langchain_core.language_models.fake_chat_models import FakeListChatModel

    return SummarizationMiddleware(
        FakeListChatModel(responses=[""]), trigger=("tokens", int(0.8 * limit_tokens))
    )


def their_turn_ms(limit_tokens, messages):
    from langchain_core.messages import AIMessage, HumanMessage

    middleware, lines = langchain_middleware(limit_tokens), texts()
    history = [role(next(lines)) for role in [HumanMessage, AIMessage] * (messages // 2)]

    def turn():
        history.append(HumanMessage(next(lines)))
        assert middleware.before_model({"messages": history}, None) is None
        history.append(AIMessage(next(lines)))

    return mean_ms(turn)


def test_a_turn_in_a_full_window_costs_a_tenth_of_langchain_s():
    pytest.importorskip("langchain")
    (ours, prunings), theirs = our_turn_ms(2_000_000, 10_000), their_turn_ms(2_000_000, 10_000)
    print(f"\n10,000 messages, all sent: {ours:.2f} ms against {theirs:.2f} ms, {theirs / ours:.0f}x")
    assert prunings == 0 and theirs / ours >= 10


def test_a_step_of_a_tool_loop_costs_less_than_langchain_s():
    """Every list and dict of every block is copied here, and LangChain copies none."""
    pytest.importorskip("langchain")
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    manager, middleware = ContextManager(1_000_000, tools=TOOLS), langchain_middleware(1_000_000)
    manager.add(user("Tidy the project."))
    history, lines, numbers = [HumanMessage("Tidy the project.")], texts(), itertools.count()

    def our_step(build=True):
        call = f"c{next(numbers)}"
        manager.add(assistant([tool_use(call, "run", path=f"{call}.py")]))
        manager.add(user([tool_result(call, next(lines))]))
        assert not build or manager.request()

    def their_step(build=True):
        call = f"c{next(numbers)}"
        history.append(
            AIMessage("", tool_calls=[{"id": call, "name": "run", "args": {"path": f"{call}.py"}}])
        )
        history.append(ToolMessage(next(lines), tool_call_id=call))
        assert not build or middleware.before_model({"messages": history}, None) is None

    for _ in range(2_000):
        our_step(build=False)
        their_step(build=False)
    ours, theirs = mean_ms(our_step), mean_ms(their_step)
    print(f"\n2,000 tool calls, all sent: {ours:.2f} ms against {theirs:.2f} ms, {theirs / ours:.1f}x")
    assert manager.status().prunings == 0 and ours < theirs


def test_a_turn_that_recalls_costs_little_more_in_a_large_window():
    (small, _), (large, prunings) = (our_turn_ms(limit, 10_000) for limit in (8_000, 200_000))
    print(f"\n10,000 messages: {small:.2f} ms at a limit of 8,000, {large:.2f} ms at 200,000")
    assert prunings and large / small <= 2


def test_a_turn_that_prunes_and_recalls_grows_slowly():
    (short, _), (long, _) = (our_turn_ms(8_000, messages) for messages in (1_000, 10_000))
    print(
        f"\n8,000-token limit: {short:.2f} ms at 1,000 messages, {long:.2f} ms at 10,000, {long / short:.1f}x"
    )
    assert long / short <= 4
