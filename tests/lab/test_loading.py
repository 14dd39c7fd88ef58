"""A conversation of one's own, from its file to messages that the API accepts."""

import contextlib
import json
import zipfile
from random import Random

import pytest

from contextgrader.labs.histories import history
from contextlab.api import client
from contextlab.images import image_block
from contextlab.loading import LoadError, checking, files, load_conversation
from contextlab.messages import (
    assistant,
    block_text,
    blocks,
    plain,
    text_block,
    text_of,
    tool_result,
    tool_use,
    user,
)
from contextlab.models import MAIN_MODEL
from contextlab.rules import violations
from contextlab.simulation import simulate
from support import own_logs
from support.blocks import fetched, server_call
from support.offline_api import places
from support.own_logs import CLAUDE_AI, CLAUDE_CODE, json_lines, transcript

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
        ([user("Hi"), {"role": "assistant", "content": None, "tool_calls": [{}]}], "another provider's form"),
        ([user(5)], "has the content 5"),
        ([user(["Hi"])], "a block is an object"),
        ([user([{"type": "text"}])], 'a text block needs "text"'),
        ([user([{"type": "thinking", "thinking": 5}])], 'a thinking block needs "thinking"'),
        ({"messages": MESSAGES, "tools": ["look"]}, '"tools" is'),
        ([user(json.loads("[" * 70 + "]" * 70))], "nested more than 64"),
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


@pytest.mark.parametrize(
    ("module", "limit"), [(files, "MAX_FILE_BYTES"), (files, "MAX_LINES"), (checking, "MAX_MESSAGES")]
)
@pytest.mark.parametrize("content", [MESSAGES, "\n".join(LINES)], ids=["list", "lines"])
def test_the_limits_are_enforced(load, monkeypatch, module, limit, content):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(LoadError, match=r"\b3\b.*Save a part of it"):
        load(content)


def test_half_an_emoji_and_half_a_last_line_are_no_obstacle(load):
    got = load(
        f'{{"role": "user", "content": "Hi \\ud83d"}}\n{json.dumps(assistant("Hello."))}\n{{"role": "us'
    )
    assert got.messages == [user("Hi \ufffd"), assistant("Hello.")]
    assert "Line 3, the last, is left out" in repr(got)


def test_a_claude_code_transcript_gives_the_live_branch_of_the_main_agent(load):
    got = load(json_lines(CLAUDE_CODE))
    calls = [tool_use("t1", "Read", path="tides.py"), tool_use("t2", "Task", prompt="Find its users.")]
    assert got.messages == [
        user("Fix the tide table. The café opens at 07:45."),
        assistant([own_logs.THINKING, *calls]),
        user([tool_result("t1", "HIGH = 6.2"), tool_result("t2", [text_block("Only main.py.")])]),
        user("Keep the old name too."),
        assistant([text_block("Fixed.")]),
        user("Now test it."),
        assistant([text_block("It passes.")]),
        user("When does the café open?"),
    ]
    assert "branches that were abandoned: 2" in repr(got)


def test_a_transcript_that_starts_at_a_compaction_keeps_its_summary(load):
    assert load(json_lines(CLAUDE_CODE[-4:])).messages[0] == user("This session continues an earlier one.")


def test_a_sub_agents_own_transcript_is_read(load):
    lines = [line for line in CLAUDE_CODE if line.get("isSidechain")]
    assert text_of(load(json_lines(lines)).messages) == "Find its users.\nSearching."


def test_repeated_lines_and_a_lost_parent_cost_no_message(load):
    lines = transcript([user("One."), assistant("Two."), user("Three."), assistant("Four.")])
    lines[2]["parentUuid"] = "never written"
    assert text_of(load(json_lines(lines + lines[:2])).messages) == "One.\nTwo.\nThree.\nFour."


def test_an_export_gives_the_newest_branch_of_its_longest_conversation(load):
    got = load(CLAUDE_AI)
    assert got.title == "Island trip"
    assert [(message["role"], text_of([message])) for message in got.messages] == [
        ("user", "dates.txt\n3 to 9 May\n[file: map.png]\nPlan a trip to Mull."),
        ("assistant", 'Let me look.\n{"query": "ferry"}'),
        ("user", "Ferries\nhttps://example.com\nDaily at nine."),
        ("assistant", "The ferry sails at nine."),
        ("user", "Thanks."),
    ]
    assert not violations(got.messages)
    assert "Sourdough (messages: 1)" in repr(got)


def test_a_title_picks_a_conversation_from_the_exports_zip(tmp_path, monkeypatch):
    path = tmp_path / "data.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("data/users.json", "__MACOSX/data/._conversations.json"):
            archive.writestr(name, "[]")
        archive.writestr("data/conversations.json", json.dumps(CLAUDE_AI) + " " * 50_000)
    assert text_of(load_conversation(path, "sourDOUGH").messages) == "Why so flat?"
    with pytest.raises(LoadError, match=r"(?s)'rye' in its title.*Island trip"):
        load_conversation(path, "rye")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 50_000)
    with pytest.raises(LoadError, match="the limit is 50,000"):
        load_conversation(path)


@pytest.mark.parametrize("seed", range(30))
def test_any_excerpt_of_a_log_is_repaired_into_requests_that_the_api_accepts(load, seed):
    rng = Random(seed)
    served = [server_call("s1"), fetched("s1", "A page.")]
    log = [
        *history(rng, 6, tools=0.8),
        *(assistant([block]) for block in served),
        *history(rng, 6, tools=0.8),
    ]
    excerpt = [*(message for message in log if rng.random() < 0.7), user("Go on.")]
    got = load(rng.choice([excerpt, json_lines(transcript(excerpt))]))
    assert not violations(got.messages)
    said = [block for message in excerpt if message["role"] == "user" for block in blocks(message)]
    assert all(block_text(block) in text_of(got.messages) for block in said)


@pytest.mark.parametrize("log", [CLAUDE_CODE, CLAUDE_AI, {"messages": MESSAGES, "tools": TOOLS}], ids=len)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(load, log):
    rng, read = Random(0), 0
    for _ in range(300):
        damaged = plain(log)
        holder, key = rng.choice(list(places(damaged)))
        holder[key] = rng.choice([None, 7, "", "text", [], [[]], [{}], {}, {"type": []}])
        with contextlib.suppress(LoadError):
            conversation = load(damaged)
            read += 1
            assert simulate(list, conversation, 9_000).last.fates
    assert 0 < read < 300
