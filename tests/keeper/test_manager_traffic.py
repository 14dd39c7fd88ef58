"""The manager on what real users and agents send: turns of several messages, files, and changes of mind."""

import base64
import io

import pytest
from PIL import Image

from contextkeeper import ContextManager, ContextOverflowError, MessageError
from contextkeeper.caching import breakpoints, has_thinking
from contextkeeper.stitching import unstitch
from contextlab import MAIN_MODEL, OLDER_MODEL, client, count_tokens, image_block
from contextlab.messages import assistant, blocks, text_block, text_of, tool_result, tool_use, user
from contextlab.rules import violations
from support.blocks import document, fetched, holding, pdf, server_call
from support.managed import TOOLS, feed, prose, quarter, small_talk, tool_step

HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
THOUGHT = {"type": "thinking", "thinking": "Which comes next?"}


def make(limit=2_000, **settings):
    return ContextManager(limit, **{"reply_tokens": 100, "count": quarter} | settings)


def loop(steps, tokens=150):
    return [message for n in range(steps) for message in tool_step(f"c{n}", prose(tokens, n))]


def test_every_message_of_a_turn_stays_through_its_tool_loop():
    turn = [user(prose(1_000)), user([image_block(280, 280)]), user("Translate the above.")]
    requests = feed(make(), [*small_talk(10), *turn, *loop(10)])[-11:]
    assert all(turn[0] in sent and turn[1] in sent for sent in requests)


def test_a_turn_that_cannot_fit_is_never_sent_in_part():
    manager = make()
    manager.add(user(prose(3_000)))
    manager.add(user("Translate the above."))
    for _ in range(2):
        with pytest.raises(ContextOverflowError):
            manager.context()
    assert "Then say hello." in text_of(feed(manager, [user("Then say hello.")])[-1])


@pytest.mark.parametrize("task", ["Tidy up.", f"Refactor the loader. {prose(200)}"], ids=["short", "long"])
@pytest.mark.parametrize("strategy", ["summary", "drop_oldest", "selective"])
def test_the_task_outlives_any_number_of_short_replies(task, strategy):
    history = [*small_talk(5), user(task)]
    for n, words in enumerate(["continue", f"Yes, go on. {prose(60)}", *["continue"] * 8]):
        history += [assistant("Shall I go on?"), user(words), *tool_step(f"d{n}", prose(400, n))]
    assert user(task) in feed(make(strategy=strategy), [*history, *loop(20)])[-1]


@pytest.mark.parametrize("name", [name for name, block in holding("").items() if "tool_use_id" in block])
def test_an_oversized_result_of_any_kind_keeps_its_head_and_tail(name):
    result = holding(f"HEAD {prose(4_000)} the middle word is otter {prose(4_000)} TAIL")[name]
    step = [tool_step("c1", "")[0], user([result])]
    if result["type"] != "tool_result":
        step = [assistant([server_call("c1"), result, text_block("Two options.")]), user("The second.")]
    manager = make()
    sent = feed(manager, [user("Read it."), *step])[-1]
    assert "HEAD" in text_of(sent) and "TAIL" in text_of(sent) and not violations(sent)
    assert manager.status().used_tokens <= 2_000 and "otter" in manager.recall("middle word")


def test_a_task_stays_though_the_paste_before_it_cannot():
    history = [user(prose(1_750)), assistant("Read."), user("Tidy up."), assistant("Now?"), user("Yes.")]
    assert user("Tidy up.") in feed(make(strategy="drop_oldest"), [*history, *loop(20, 300)])[-1]


def test_a_pdf_too_large_for_the_room_leaves_its_text():
    sent = feed(make(), [user("Read it."), *tool_step("c1", [pdf("The fee is 40.", "Pay by May.")])])[-1]
    assert "The fee is 40.\nPay by May." in text_of(sent)


def test_a_result_that_only_the_api_can_read_goes_with_its_call():
    hit = {
        "type": "web_search_result",
        "url": "https://a.example",
        "title": "A",
        "encrypted_content": "x" * 9_000,
    }
    result = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [hit]}
    cited = text_block("High at six.") | {
        "citations": [{"type": "web_search_result_location", "url": hit["url"]}]
    }
    reply = assistant([server_call("s1", "web_search"), result, cited])
    sent = feed(make(), [user("Tides?"), reply, user("Thanks.")])[-1]
    assert [block["type"] for block in blocks(sent[1])] == ["text", "text"]
    assert blocks(sent[1])[1] == text_block("High at six.")


def test_a_server_call_and_its_result_stay_or_go_together():
    interrupted = [user("Fetch."), assistant([text_block("Fetching."), server_call("s1")]), user("Stop.")]
    late = [
        user("Go."),
        *tool_step("a", prose(700), server_call("s2")),
        *tool_step("b", prose(700), fetched("s2", "x")),
    ]
    assert not any(map(violations, feed(make(), [*interrupted, *late, *loop(6, 500)])))


def test_white_space_between_texts_is_kept():
    manager = make()
    feed(manager, [user("Fees?"), assistant([text_block("40"), text_block("\n\n"), text_block("12 days")])])
    assert "".join(block["text"] for block in blocks(manager.history()[1])) == "40\n\n12 days"


def test_with_many_images_each_is_made_small_enough():
    manager, wide = make(100_000), image_block(2_400, 28)
    requests = feed(manager, [message for _ in range(22) for message in (user([wide]), assistant("Seen."))])
    assert requests[19][0] == user([wide]) == manager.history()[0] != requests[20][0]
    client().messages.create(model=MAIN_MODEL, max_tokens=10, messages=requests[-1])


@pytest.mark.parametrize("kind", ["BMP", "JPEG", None], ids=["bitmap", "misnamed", "damaged"])
def test_an_image_in_the_wrong_form_is_converted_or_named(kind):
    file = io.BytesIO()
    if kind:
        Image.new("RGB", (30, 30)).save(file, kind)
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(file.getvalue()).decode()}
    manager = make(8_000)
    (block,) = blocks(feed(manager, [user([{"type": "image", "source": source}])])[0][0])
    assert block["type"] == ("image" if kind else "text")
    client().messages.create(**manager.request())


def test_a_result_repeats_its_toolset_s_name():
    calls = [tool_use(name, "click") | {"toolset_name": "browser"} for name in ("c1", "c2")]
    sent = feed(make(), [user("Go."), assistant(calls), user([tool_result("c1", "ok")])])[-1]
    assert [block["toolset_name"] for message in sent[2:] for block in blocks(message)] == ["browser"] * 2


@pytest.mark.parametrize("where", ["option", "message", "nested"])
def test_a_mark_for_an_hour_stays_and_is_valid(where):
    hits = [holding("a")["search_result"] | {"content": [text_block("a") | HOUR]} for _ in range(10)]
    first = {"option": "Hi.", "message": [text_block("Hi.") | HOUR], "nested": hits}[where]
    manager = make(system="Be brief.")
    feed(manager, [*small_talk(1), user(first), *small_talk(2)[1:], user("More.")])
    request = manager.request(**HOUR if where == "option" else {})
    client().messages.create(**request)
    assert where == "option" or breakpoints(request["messages"][2:3])[0]["cache_control"]["ttl"] == "1h"


def test_thinking_that_is_off_gets_no_binding():
    api, manager = client(replies=[[THOUGHT, tool_use("c1", "run")], "Done."]), make(3_000, tools=TOOLS)
    feed(manager, [*small_talk(20), user("Go.")])
    manager.add(api.messages.create(**manager.request()))
    manager.add(tool_step("c1", prose(600))[1])
    assert "block_binding" in manager.request()["thinking"]
    assert manager.request(thinking={"type": "between_tools"})["thinking"] == {"type": "between_tools"}


def test_a_deferred_tool_is_counted_only_once_it_is_loaded():
    large = {
        "name": "rare",
        "description": prose(900),
        "input_schema": {"type": "object"},
        "defer_loading": True,
    }
    manager, without = make(5_000, tools=[*TOOLS, large]), make(5_000, tools=TOOLS)
    feed(manager, [user("Go."), *tool_step("c1", [{"type": "tool_reference", "tool_name": "rare"}])])
    assert manager.status().parts["tools"] == without.status().parts["tools"]
    assert manager.status().parts["history"] > 900


@pytest.mark.parametrize(
    "text", ["Waar blijft mijn pakket nou? ", "0 1 7 3 ", "levothyroxine ", "🙂🚀"], ids=ascii
)
def test_the_first_request_fits_whatever_its_text(text):
    manager = ContextManager(3_000)
    sent = feed(manager, [user("Read it."), *tool_step("c1", text * 2_000)])[-1]
    assert 1_500 < count_tokens(text_of(sent)) <= 3_000 - manager.request()["max_tokens"]


def test_a_counter_may_return_floats():
    manager = make(count=lambda text: len(text) / 3.5)
    feed(manager, [user("Go."), *tool_step("c1", prose(9_000))])
    assert manager.status().used_tokens <= 2_000


@pytest.mark.parametrize(
    ("limit", "model", "tokens"), [(1_000, None, 500), (20_000, None, 4_000), (20_000, OLDER_MODEL, 1_000)]
)
def test_the_default_reply_suits_the_limit_and_the_model(limit, model, tokens):
    assert ContextManager(limit, model=model).status().parts["reply"] == tokens


def test_two_results_of_context_share_nothing():
    manager = make()
    first = feed(manager, [user("Go."), *tool_step("c1", [document("a")])])[-1]
    second = manager.context()
    first[0]["content"] = first[2]["content"][0]["content"][0]["source"]["data"] = "changed"
    assert second == manager.history()


def test_the_summary_of_a_long_loop_lists_its_changes_before_any_output():
    manager = make(20_000, tools=TOOLS)
    manager.add(user("Tidy the project."))
    for n in range(400):
        command, output = (
            (f"sed -i s/a/b/ src/m{n}.py", "") if n % 7 == 0 else (f"cat m{n}.py", prose(120, n))
        )
        feed(manager, tool_step(f"c{n}", output, command=command))
    text = text_of(manager.context())
    assert all(f"src/m{n}.py" in text for n in range(0, 400, 7))
    assert text.index("run(sed -i s/a/b/ src/m0.py) -> ok") < text.index("tool result (run):")


@pytest.mark.parametrize(
    "empty", ["There is nothing to summarise.", "Não há nada a resumir.", "I can't help."]
)
def test_an_empty_answer_does_not_replace_a_summary(empty):
    answers = iter(["The deploy key is at ops/ci-77."])
    manager = make(summarize=lambda _: next(answers, empty), recall_tokens=0)
    assert "ops/ci-77" in unstitch(feed(manager, small_talk(45))[-1])[0] and manager.status().summary_failures


@pytest.mark.parametrize("later", [1, 40], ids=["in the window", "pruned"])
@pytest.mark.parametrize("index", [0, 1, 2], ids=["question", "call", "result"])
def test_a_forgotten_message_is_gone_from_everywhere(index, later):
    words = ["My card is 4111." if n == index else "Nothing." for n in range(3)]
    manager = make(
        summarize=lambda messages: ("A Visa. " * ("4111" in text_of(messages))) + text_of(messages)[:400]
    )
    feed(
        manager,
        [user(words[0]), *tool_step("c1", words[2], note=words[1]), assistant("Ok."), *small_talk(later)],
    )
    feed(manager, [user("What is my card?")])
    manager.forget(index)
    for _ in range(2):
        assert not any(secret in manager.to_bytes() for secret in (b"4111", b"Visa"))
        assert "4111" not in text_of(manager.context()) + manager.recall("card")
    assert not violations(manager.context()) and len(manager.history()) == 5 + 2 * later


def test_rewinding_one_reply_gives_the_same_request_again():
    api, manager = client(replies=[[THOUGHT, text_block("One.")]] * 2), make(5_000)
    feed(manager, [user("The vault code is 7741."), *small_talk(80), user("The vault code?")])
    request = manager.request()
    manager.add(api.messages.create(**request))
    assert has_thinking(manager.history()[-1])
    manager.rewind(-1)
    assert manager.request() == request


def test_rewinding_into_the_summary_takes_back_what_it_said():
    manager, before = make(), small_talk(30)
    feed(manager, [*before, user("The vault code is ZX-7741."), *small_talk(30, seed=1)])
    manager.rewind(len(before))
    sent = feed(manager, [user("What is the vault code?")])[-1]
    assert manager.history()[:-1] == before and b"7741" not in manager.to_bytes() and before[-1] in sent
    with pytest.raises(MessageError, match="no message 99"):
        manager.rewind(99)


@pytest.mark.parametrize("exchanges", [2, 30])
@pytest.mark.parametrize(
    "change",
    [
        lambda manager: manager.add(user("Never mind."), pin=True),
        lambda manager: manager.forget(0),
        lambda manager: manager.rewind(2),
    ],
)
def test_a_counter_that_fails_at_any_point_changes_nothing(change, exchanges):
    """A counter may be a network call."""
    calls_left = [-1]

    def count(text):
        calls_left[0] -= 1
        if calls_left[0] == -1:
            raise ConnectionError
        return quarter(text)

    manager = make(count=count)
    manager.add(user("My card is 4111."), pin=True)
    feed(manager, [assistant("Noted."), *small_talk(exchanges), user("Go."), loop(1)[0]])
    before = manager.to_bytes()
    for allowed in range(100):
        calls_left[0] = allowed
        try:
            change(manager)
        except ConnectionError:
            assert manager.to_bytes() == before
        else:
            break
    calls_left[0] = -1
    assert manager.to_bytes() != before


def test_a_session_loads_into_a_manager_whose_last_request_was_refused():
    manager = make()
    sent, saved = feed(manager, [user("Hi.")])[-1], manager.to_bytes()
    manager.refused()
    manager.load(saved)
    assert manager.context() == sent


@pytest.mark.parametrize(
    ("call_id", "answer"),
    [
        ("", user([tool_result("", "ok")])),
        ("c1", user([text_block("Stop.") | {"tool_use_id": ["c1"]}])),
        ("c1", assistant([holding("Not its result.")["mcp"]])),
    ],
)
def test_only_a_tool_result_answers_a_call(call_id, answer):
    sent = feed(make(), [user("Go."), assistant([tool_use(call_id, "run")]), answer, user("Next.")])[-1]
    assert violations(sent) == []


def test_recalled_text_is_not_cached_for_the_sake_of_an_old_pinned_call():
    manager, (call, result) = make(strategy="drop_oldest"), tool_step("c1", "ok")
    manager.add(user("The gate code is 4471."))
    manager.add(call, pin=True)
    feed(manager, [result, assistant("Done."), user(prose(700)), assistant("Yes.")])
    manager.add(user(f"{prose(1_300)}. What is the gate code?"))
    *_, question = manager.request()["messages"]
    assert "4471" in text_of([question]) and not breakpoints([question])
