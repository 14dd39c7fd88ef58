"""A conversation of one's own, from its file to the scrubber."""

import json

import pytest

from contextkeeper import ContextManager, sliding_window
from contextlab import loading
from contextlab.api import client
from contextlab.images import image_block
from contextlab.loading import LoadError, load_conversation
from contextlab.messages import assistant, plain, text_block, tool_result, tool_use, user
from contextlab.models import MAIN_MODEL
from contextlab.widgets import turn_scrubber

TOOLS = [{"name": "look", "description": "Look.", "input_schema": {"type": "object"}}]
THINKING = {"type": "thinking", "thinking": "Hmm.", "signature": "RXFRQkNrWUlCeGdDS2tE"}
MESSAGES = [
    user([text_block("Olá\u2028<script>, what is this?"), image_block(300, 200)]),
    assistant([THINKING, tool_use("toolu_1", "look")]),
    user([tool_result("toolu_1", [image_block(200, 200)])]),
    assistant([{"type": "redacted_thinking", "data": "abcd"}, text_block("A blank page.")]),
    user("Thanks."),
]
LINES = [json.dumps(message, ensure_ascii=False) for message in MESSAGES]


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(content, encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "chat.json").write_bytes(text.encode(encoding))
        return load_conversation(tmp_path / "chat.json")

    return saved_and_loaded


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MESSAGES, indent=2),
        json.dumps({"messages": MESSAGES}),
        "\n".join(LINES),
        "\r\n\r\n".join(LINES),
    ],
    ids=["list", "body", "lines", "spaced-lines"],
)
def test_every_form_gives_the_same_messages(load, text, encoding):
    conversation = load(text, encoding)
    assert (conversation.messages, conversation.facts, conversation.title) == (MESSAGES, [], "chat.json")


def test_a_body_gives_its_system_prompt_and_tools_without_breakpoints(load):
    mark = {"cache_control": {"type": "ephemeral"}}
    messages = [{"role": "system", "content": "Be kind."}, user([text_block("Hi") | mark]), assistant("")]
    got = load({"system": [text_block("Be brief.") | mark], "tools": [TOOLS[0] | mark], "messages": messages})
    assert (got.system, got.tools, got.messages) == ("Be brief.\nBe kind.", TOOLS, [user([text_block("Hi")])])


def test_a_line_may_be_a_reply_as_the_sdk_dumps_it(load):
    reply = client().messages.create(model=MAIN_MODEL, max_tokens=200, messages=[user("Hello.")])
    got = load(f"{json.dumps(user('Hello.'))}\n{reply.model_dump_json()}\n")
    assert got.messages == [user("Hello."), assistant(plain(reply.content))]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "no message from the user"),
        ([assistant("Hi")], "no message from the user"),
        (f"{LINES[0]}\n{LINES[1][:-9]}", "line 2, column .* is not JSON"),
        (f'{LINES[0]}\n\n{{"event": 1}}', r"line 3 has the keys \['event'\]"),
        ({"messages": "Hi"}, '"messages" is .*list'),
        ([user("Hi"), 7], "message 2 is 7"),
        ([{"role": "Human", "content": "Hi"}], "message 1 has the role 'Human'"),
        ([user("Hi"), {"role": "system", "content": "Hi"}], "may only come first"),
        ([user("Hi"), {"role": "assistant", "content": None, "tool_calls": [{}]}], "another provider's form"),
        ([user(5)], "has the content 5"),
        ([user(["Hi"])], "a block is an object"),
        ([user([{"type": "text"}])], 'a text block without "text"'),
        ([user([{"type": "thinking", "thinking": 5}])], 'a thinking block without "thinking"'),
        ({"messages": MESSAGES, "tools": ["look"]}, '"tools" is'),
        ('[{"role": "user", "content": "\\ud83d"}]', "half of a character"),
        ("[" * 70 + "]" * 70, "nested more than 64"),
        pytest.param("[" * 200_000, "nested too deeply", id="bottomless"),
    ],
)
def test_a_bad_file_gets_its_cause(load, content, says):
    with pytest.raises(LoadError, match=f"Cannot load chat.json: .*{says}"):
        load(content)


def test_a_file_that_cannot_be_read_says_why(load, tmp_path):
    with pytest.raises(LoadError, match="Check the path"):
        load_conversation(tmp_path / "missing.json")
    with pytest.raises(LoadError, match="Save it as UTF-8"):
        load('[{"role": "user", "content": "Olá"}]', "cp1252")


@pytest.mark.parametrize(("limit", "says"), [("MAX_FILE_BYTES", "3 bytes"), ("MAX_MESSAGES", "3 messages")])
@pytest.mark.parametrize("content", [MESSAGES, "\n".join(LINES)], ids=["list", "lines"])
def test_the_limits_are_enforced(load, monkeypatch, limit, says, content):
    monkeypatch.setattr(loading, limit, 3)
    with pytest.raises(LoadError, match=says):
        load(content)


@pytest.mark.parametrize("make", [lambda: list, lambda: ContextManager(5_000)], ids=["strategy", "manager"])
def test_the_scrubber_takes_images_and_foreign_thinking(load, make):
    picture = turn_scrubber(make(), load(MESSAGES), 5_000).picture
    assert "5 kept" in picture.alt
    assert "Thinking is not counted" in picture.alt
    assert "refused" not in picture.alt
    assert "<script>" not in picture.html


def test_repeated_words_and_wordless_messages_are_told_apart(load):
    messages = [user([image_block(30, 30)]), *[assistant("ok"), user("ok")] * 2, assistant("ok")]
    chat = load([*messages, user([image_block(60, 60)])])
    assert "3 kept (K), 4 dropped" in turn_scrubber(lambda h: sliding_window(h, 2), chat, 5_000).picture.alt


def test_thousands_of_messages_are_sampled_from_first_to_last(load):
    chat = load([message for n in range(1_500) for message in (user(f"Item {n}?"), assistant("Noted."))])
    scrubber = turn_scrubber(ContextManager(1_000, reply_tokens=0), chat, 1_000)
    assert "Turn 1,500, after message 2,999" in scrubber.picture.alt
    assert "60 of the 1,500 requests" in scrubber.picture.alt
    assert "summarised" in scrubber.picture.alt
    scrubber.controls["turn"].value = 1
    assert "Turn 1, after message 1." in scrubber.picture.alt
