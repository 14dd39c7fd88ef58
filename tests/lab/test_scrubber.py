"""The simulation, and the scrubber that steps through it."""

import itertools
from types import SimpleNamespace

import pytest

from contextkeeper import ContextManager, sliding_window, stitch
from contextlab.api import client
from contextlab.facts import Conversation
from contextlab.images import image_block
from contextlab.messages import assistant, blocks, rewrite_text, text_block, tool_result, tool_use, user
from contextlab.models import MAIN_MODEL
from contextlab.samples import sample
from contextlab.simulation import simulate
from contextlab.widgets import scrubber as scrubber_module, turn_scrubber
from support.offline_api import filler, tool_history
from support.own_logs import THINKING

JOB = sample("coding", exchanges=20)


def chat(*messages):
    return Conversation("A chat", "", [], list(messages), [])


def small_talk(turns):
    return [message for n in range(turns) for message in (user(filler(3, f"crate{n}")), assistant("Noted."))]


def at(scrubber, **values):
    for name, value in values.items():
        scrubber.controls[name].value = value
    return scrubber.picture


def test_a_replay_counts_as_the_offline_api_does():
    api, settings = client(), {"system": JOB.system, "tools": JOB.tools}
    for request in simulate(ContextManager(3_000, **settings), JOB, 3_000).requests[::5]:
        counted = api.messages.count_tokens(model=MAIN_MODEL, messages=request.messages, **settings)
        assert request.tokens == counted.input_tokens


def test_sending_everything_ends_in_the_apis_own_refusal():
    run = simulate(list, JOB, 3_000)
    assert run.last.refusal == f"prompt is too long: {run.last.tokens} tokens > 3000 maximum"
    assert all(request.tokens <= 3_000 and not request.refusal for request in run.requests[:-1])


def test_a_malformed_request_is_reported():
    assert "unexpected `tool_use_id`" in simulate(lambda history: history[-1:], JOB, 9_000).last.refusal


def test_the_slider_shows_a_fact_arrive_and_go():
    scrubber = turn_scrubber(lambda history: sliding_window(history, 3), JOB, 9_000)
    fact = JOB.facts[0]
    pictures = [at(scrubber, request=n) for n in range(1, scrubber.controls["request"].max + 1)]
    lost = [
        f"lost: {fact.label}" in one.alt
        for one in pictures
        if fact.label in one.html and "survive" in one.alt
    ]
    assert lost == sorted(lost)
    assert (lost[0], lost[-1]) == (False, True)
    assert scrubber.picture.html in scrubber.widget.children[-1].value


def test_one_task_has_a_step_for_each_call_and_each_shows_the_task():
    scrubber = turn_scrubber(ContextManager(3_000), chat(*tool_history(60, 3)), 3_000)
    assert scrubber.controls["request"].max == 61
    assert "Request 8 of 61, in turn 1\nuser: Go through the logs." in at(scrubber, request=8).alt
    assert "Depot6 closes" in scrubber.picture.html
    _, back, forward = scrubber.widget.children[1].children
    back.click(), back.click(), forward.click()
    assert "Request 7 of" in scrubber.picture.alt


def test_the_summary_and_the_recalled_text_can_be_read_apart():
    code = [user("The boiler warranty code is ZX-4471."), assistant("Noted.")]
    messages = [*code, *small_talk(60), user("What is the boiler warranty code?")]
    manager = ContextManager(2_000, summarize=lambda _: "Many crates were weighed.")
    scrubber = turn_scrubber(manager, chat(*messages), 2_000)
    recalled, summary = (at(scrubber, section=name).html for name in ("recalled text", "summary and notes"))
    assert ("ZX-4471" in recalled, "Many crates" in recalled) == (True, False)
    assert ("ZX-4471" in summary, "Many crates" in summary) == (False, True)
    assert "“zx-4471” is in this request. Found in: recalled text." in at(scrubber, search="zx-4471").alt


def test_a_search_says_where_lost_words_were_said_and_when_they_went():
    scrubber = turn_scrubber(lambda history: sliding_window(history, 2), chat(*small_talk(9)), 2_000)
    verdict = "said in message 7 (turn 4), which is now dropped. The last request that held it was number 5."
    assert verdict in at(scrubber, search=" CRATE3  in ").alt
    assert "is in this request. Found in: messages" in at(scrubber, request=5).alt
    assert "nobody has said it yet" in at(scrubber, request=3).alt


def test_a_search_does_not_take_hidden_thinking_for_something_said():
    reply = assistant([{"type": "redacted_thinking", "data": "sealed"}, text_block("Hello.")])
    scrubber = turn_scrubber(list, chat(user("Hi."), reply, user("Bye.")), 2_000)
    assert "nobody has said it yet" in at(scrubber, search="redacted").alt


def own_shortener(history):
    cut = [rewrite_text(block, lambda text: text[:30]) for block in blocks(history[-1])]
    return [*history[:-1], user(cut)]


@pytest.mark.parametrize(
    "make", [lambda: own_shortener, lambda: ContextManager(2_000)], ids=["own", "library"]
)
def test_a_shortened_result_is_not_taken_for_a_summary(make):
    alt = turn_scrubber(make(), chat(*tool_history(1, 900)), 2_000).picture.alt
    assert "2 kept (K), 1 shortened" in alt
    assert "shortened messages" in alt
    assert "summary and notes" not in alt


def test_a_learners_own_summary_is_recognised():
    scrubber = turn_scrubber(lambda history: stitch("Crates.", history[-1:]), chat(*small_talk(3)), 2_000)
    assert "1 kept (K), 4 summarised" in scrubber.picture.alt


@pytest.mark.parametrize(
    "make", [lambda: lambda history: history[-1:], lambda: ContextManager(2_000)], ids=["own", "library"]
)
def test_a_turn_that_cannot_fit_is_marked_and_the_rest_still_draw(make):
    messages = [*small_talk(2), user(filler(900)), assistant("Long."), *small_talk(2)]
    scrubber = turn_scrubber(make(), chat(*messages), 2_000)
    assert "1 failed, in red: 3" in scrubber.picture.alt
    assert ["this request" in at(scrubber, request=n).alt for n in range(1, 6)] == [0, 0, 1, 0, 0]


@pytest.mark.parametrize("make", [lambda: list, lambda: ContextManager(5_000)], ids=["strategy", "manager"])
def test_images_and_foreign_thinking_are_taken(make):
    messages = [user("Look."), assistant([THINKING, tool_use("c", "look")])]
    picture = turn_scrubber(
        make(), chat(*messages, user([tool_result("c", [image_block(99, 99)])])), 5_000
    ).picture
    assert "3 kept" in picture.alt
    assert "failed" not in picture.alt


def test_repeated_words_and_wordless_messages_are_told_apart():
    messages = [user([image_block(30, 30)]), *[assistant("ok"), user("ok")] * 2, assistant("ok")]
    scrubber = turn_scrubber(
        lambda h: sliding_window(h, 2), chat(*messages, user([image_block(60, 60)])), 5_000
    )
    assert "3 kept (K), 4 dropped" in scrubber.picture.alt


@pytest.mark.parametrize("search", ["", "<script>", "script", "(.*", "$x$"])
def test_the_learners_text_stays_text(search):
    hostile = "<script>$x$ {0}</script> " * 20
    messages = [
        user(hostile),
        assistant([tool_use("c", "<script>", a=hostile)]),
        user([tool_result("c", hostile)]),
    ]
    scrubber = turn_scrubber(
        lambda history: [user([text_block("A" + hostile)]), *history], chat(*messages), 9_000
    )
    html = at(scrubber, search=search).html
    assert "&lt;" in html
    assert "<script" not in html
    assert "$x$" not in html


def test_a_long_replay_opens_early_and_goes_on_when_asked(monkeypatch):
    ticks = itertools.count()
    clock = SimpleNamespace(process_time=lambda: next(ticks), monotonic=lambda: 0)
    monkeypatch.setattr(scrubber_module, "time", clock)
    scrubber = turn_scrubber(lambda history: history[-1:], chat(*small_talk(300)), 2_000)
    unfinished = scrubber.widget.children[2]
    progress, rest = unfinished.children
    assert (progress.description, unfinished.layout.display) == ("Replayed 4 of 300", None)
    assert "Request 200 of 300" in at(scrubber, request=200).alt
    rest.click()
    assert (progress.value, unfinished.layout.display) == (300, "none")
    assert "Request 300 of 300" in scrubber.picture.alt


def unwritten(history):
    raise NotImplementedError


def endless(history):
    while True:
        pass


@pytest.mark.parametrize(
    ("strategy", "says"),
    [
        (unwritten, "not written yet"),
        (lambda history: 1 / 0, "ZeroDivisionError"),
        (lambda history: None, "messages: Input should be a valid list"),
        (lambda history: [history], "messages.0: Input should be"),
        (endless, "did not finish"),
    ],
)
def test_a_broken_function_gets_a_calm_note(strategy, says, monkeypatch):
    simulate(list, JOB, 1_000)  # loads the tokenizer before the time limit shrinks
    monkeypatch.setattr(scrubber_module, "REQUEST_CPU_SECONDS", 0.3)
    scrubber = turn_scrubber(strategy, JOB, 9_000)
    scrubber.controls["request"].value = 2
    assert says in scrubber.picture.alt
