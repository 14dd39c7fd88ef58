import json

import pytest
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from contextlab.messages import assistant, reply_text, text_block, tool_result, tool_use, user
from contextlab.models import MAIN_MODEL, OLDER_MODEL
from support.offline_api import READ_FILE, WEATHER, filler, send, strict_client

FACT = "My daughter Ines is allergic to peanuts."
HISTORY = [user(f"Hello. {FACT}"), assistant(filler(40)), user("We fly on 12 March."), assistant("Lovely.")]
TRANSCRIPT = f"user: {FACT}\nassistant: {filler(40)}"


def say(messages, **options):
    return reply_text(send(strict_client(), messages, **options))


def run_tools(text, tools, answer):
    """A plain tool loop. Returns the calls made and the last reply's text."""
    api, messages, calls = strict_client(), [user(text)], []
    while (reply := send(api, messages, tools=tools)).stop_reason == "tool_use":
        call = reply.content[-1]
        calls.append((call.name, call.input))
        messages += [reply.to_param(), user([tool_result(call.id, answer(**call.input))])]
        assert len(calls) < 9
    return calls, reply_text(reply)


@pytest.mark.parametrize(
    "question", ["What allergy does Ines have?", "Remind me of my daughter's allergies."]
)
def test_it_knows_only_what_the_request_holds(question):
    assert FACT in say([*HISTORY, user(question)])
    assert "cannot find" in say([*HISTORY[2:], user(question)])


@pytest.mark.parametrize("fact", ["Amara's desk is by the window.", "Amara’s desk is by the window."])
def test_a_name_meets_its_possessive(fact):
    assert fact in say([user(fact), assistant("Noted."), user("Where is Amara?")])


def test_it_reads_the_system_prompt_results_documents_and_other_scripts():
    question = user("Who is allergic to peanuts?")
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": FACT}}
    assert FACT in say([question], system=FACT)
    assert FACT in say(
        [user("Look."), assistant([tool_use("c", "f")]), user([tool_result("c", FACT)]), question]
    )
    assert FACT in say([user([document]), question])
    assert FACT in say(f"Who is allergic to peanuts?\n\n{filler(5)} {FACT}")
    assert "花生" in say([user("今天下雨。我女儿对花生过敏。"), user("我女儿对什么过敏？")])


def test_a_fact_that_spans_two_sentences_is_quoted_whole():
    assert "Biscuit" in say([user("We got a puppy. He answers to Biscuit."), user("What about our puppy?")])


def test_a_familiar_name_alone_is_no_answer():
    history = [user(f"Mrs Okafor had {meal} today.") for meal in ("soup", "rice", "toast", "fish", "tea")]
    assert "cannot find" in say([*history, user("What is Mrs Okafor allergic to?")])


def test_it_does_not_echo_a_statement():
    assert say(FACT) == "Noted."


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        ([*HISTORY, user("Please summarise our talk. Keep every zebra.")], {}),
        ([*HISTORY, user("Could you give me a short summary of this, zebra?")], {}),
        ([user(f"Summarize this zebra conversation:\n{TRANSCRIPT}")], {}),
        ([user(f"Summarise for zebra: {FACT} {filler(40)}")], {}),
        ([user(f"{TRANSCRIPT}\n\nWrite a summary of the above for zebra.")], {}),
        (
            [user(f"Update the summary.\nKeep zebra.\n\nNew zebra turns:\n<turns>\n{TRANSCRIPT}\n</turns>")],
            {},
        ),
        ([user(TRANSCRIPT)], {"system": "You summarise conversations for zebra."}),
        ([user(f"Resuma esta conversa, zebra:\n\n{TRANSCRIPT}")], {}),
    ],
)
def test_a_summary_is_of_the_material_not_the_instruction(messages, options):
    reply = send(strict_client(), messages, max_tokens=120, **options)
    assert reply.stop_reason == "end_turn"
    assert FACT in reply_text(reply)
    assert "zebra" not in reply_text(reply)


@pytest.mark.parametrize(
    "earlier",
    [
        f"Summary of the conversation so far: {FACT}",
        f"<summary>\nuser: Summarise the report.\nuser: {FACT}\n</summary>",
        f"user: Please summarise the report.\nuser: {FACT}",
    ],
)
def test_holding_a_summary_is_not_asking_for_one(earlier):
    assert say([user([text_block(earlier), text_block("Thanks.")])]) == "Noted."
    assert say("Thanks.", system=earlier) == "Noted."


def test_thinking_comes_first_and_can_use_up_a_small_cap():
    api, messages = strict_client(), [*HISTORY, user("Summarise this.")]
    with pytest.raises(AttributeError):
        send(api, messages).content[0].text  # noqa: B018
    cut, empty = send(api, messages, max_tokens=44), send(api, messages, max_tokens=20)
    assert (cut.stop_reason, empty.stop_reason, reply_text(empty)) == ("max_tokens", "max_tokens", "")
    assert send(api, messages, max_tokens=44, thinking={"type": "between_tools"}).stop_reason == "end_turn"
    assert send(api, messages, model=OLDER_MODEL).content[0].type == "text"


def test_a_stated_length_is_kept():
    reply = send(strict_client(), [*HISTORY, user("Summarise this in at most 30 tokens.")], model=OLDER_MODEL)
    assert 0 < reply.usage.output_tokens <= 30


def test_a_tool_loop_picks_the_tool_that_fits_and_answers_from_its_result():
    calls, text = run_tools(
        "What is the weather in New York?", [READ_FILE, WEATHER], lambda city: "Sleet, 2 C"
    )
    assert calls == [("get_weather", {"city": "New York"})]
    assert "Sleet, 2 C" in text


def test_a_tool_is_called_once_for_each_path():
    calls, _ = run_tools("Read src/a.py, b.py and notes.md.", [READ_FILE, WEATHER], lambda path: "pass")
    assert [arguments["path"] for _, arguments in calls] == ["src/a.py", "b.py", "notes.md"]


@pytest.mark.parametrize(
    ("text", "choice"),
    [("Who wrote Emma?", "auto"), ("How is the weather?", "auto"), ("Weather in Oslo?", "none")],
)
def test_no_call_without_a_fit_an_argument_and_leave(text, choice):
    assert (
        send(strict_client(), text, tools=[WEATHER], tool_choice={"type": choice}).stop_reason == "end_turn"
    )


def test_a_summary_waits_for_a_tool_only_when_the_request_does():
    calls, text = run_tools(
        "Read notes.md and summarise it.", [READ_FILE], lambda path: f"{filler(40)} {FACT}"
    )
    assert len(calls) == 1
    assert f"tool result (read_file): {FACT}" in text
    assert FACT in say([*HISTORY, user("Summarise this. Keep each file name, like a.py.")], tools=[READ_FILE])


def test_the_same_request_twice_gets_two_call_ids():
    api = strict_client()
    assert len({send(api, "Read a.py.", tools=[READ_FILE]).content[-1].id for _ in range(2)}) == 2


ORDER = {
    "type": "object",
    "properties": {
        "order_id": {"type": "string"},
        "boxes": {"type": "integer"},
        "speed": {"$ref": "#/$defs/speed"},
        "notes": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["order_id", "boxes", "speed", "notes"],
    "$defs": {"speed": {"enum": ["standard", "express"]}},
}


def test_forced_calls_and_structured_output_follow_the_schema():
    text = "Send 3 boxes for ZX-4410 by express."
    expected = {"order_id": "ZX-4410", "boxes": 3, "speed": "express", "notes": [text]}
    forced = {
        "tools": [WEATHER, {"name": "f", "input_schema": ORDER}],
        "tool_choice": {"type": "tool", "name": "f"},
    }
    assert send(strict_client(), text, model=OLDER_MODEL, **forced).content[0].input == expected
    assert (
        json.loads(say(text, output_config={"format": {"type": "json_schema", "schema": ORDER}})) == expected
    )


def test_the_memory_tool_carries_a_fact_into_a_new_conversation(tmp_path):
    def converse(text):
        tools = [BetaLocalFilesystemMemoryTool(base_path=str(tmp_path))]
        runner = strict_client().beta.messages.tool_runner(
            model=MAIN_MODEL, max_tokens=500, messages=[user(text)], tools=tools, max_iterations=9
        )
        return reply_text(runner.until_done())

    assert "cannot find" in converse("What is my locker code?")
    assert converse("Remember that my locker code is 4471.") == "Noted."
    converse("Please remember: the boiler is serviced in May.")
    assert len(list(tmp_path.glob("memories/*.md"))) == 2
    assert "4471" in converse("What is my locker code?")
    assert "May" in converse("When is the boiler serviced?")
    assert "cannot find" in converse("Where is my bicycle?")
