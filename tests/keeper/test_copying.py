import gc

import pytest
from hypothesis import given, settings, strategies as st

from contextkeeper.manager.copying import MessageList
from contextlab.messages import user

KEYS = st.sampled_from("abc")
JSON = st.recursive(st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


def container_ids(value):
    if isinstance(value, dict | list):
        yield id(value)
        for item in value.values() if isinstance(value, dict) else value:
            yield from container_ids(item)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(KEYS | st.lists(JSON, max_size=3), max_size=4))
def test_a_copy_is_equal_and_shares_no_list_or_dict(contents):
    messages, history = [user(content) for content in contents * 2], MessageList()
    for message in messages:
        history.append(message)
    first, second = history.deep_copy(), history.deep_copy()
    assert first == second == messages
    ids = [*container_ids(first), *container_ids(second)]
    assert len(ids) == len(set(ids) - set(container_ids(messages)))


@pytest.mark.parametrize("collecting", [True, False])
def test_the_garbage_collector_is_left_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        MessageList().deep_copy()
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


def test_a_copy_that_began_during_another_thread_s_does_not_stop_the_collector(monkeypatch):
    monkeypatch.setattr(gc, "isenabled", lambda: False)  # and the other thread has just enabled it again
    MessageList().deep_copy()
    monkeypatch.undo()
    assert gc.isenabled()
