from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

import pytest

from contextkeeper.entities import link_entities
from contextkeeper.errors import BudgetError, SessionError, SettingError, SummaryError
from contextkeeper.memory_distilling import MAX_GROUP, ask_claude, distill
from contextkeeper.memory_store import MemoryStore
from contextkeeper.passages import with_passages
from contextlab import Reply, async_client, client
from contextlab.material.patients import ALIASES, MEMORIES, NOW, QUESTIONS
from contextlab.material.vectors import embed
from contextlab.memories import Memory, MemoryStoreError, without_names

PINNED = [replace(memory, pinned=memory.topic == "allergy") for memory in MEMORIES]
METFORMIN = [memory for memory in MEMORIES if memory.topic == "metformin"]
GOOD = "2026-02-16: Metformin 1000 mg.\n2026-04-20: Back to 500 mg."


@pytest.mark.parametrize("embed", [embed, None])
def test_recall_fits_keeps_the_pin_and_never_mixes_patients(embed):
    store, rng = MemoryStore(ALIASES, PINNED, embed=embed), Random(9)
    for question in QUESTIONS:
        budget_tokens = rng.randint(130, 2_000)
        sent = store.recall(question.text, NOW, budget_tokens, ranked_percent=rng.randint(0, 100), count=len)
        assert len(with_passages("", sent)["content"]) <= budget_tokens
        assert {memory.entity for memory in sent} == {question.entity}
        assert sum(memory.pinned for memory in sent) == 1
        assert sent == sorted(sent, key=lambda memory: memory.when)


def test_a_memory_comes_only_with_the_newer_ones_on_its_topic():
    rng = Random(4)
    for _ in range(150):
        memories = [
            Memory(
                f"{n} " + rng.choice(["tea ", "rent ", "car "]) * rng.randint(1, 12),
                NOW - timedelta(rng.randint(0, 9) * 50),
                importance=rng.randint(0, 10),
                topic=rng.choice(["", "a", "b", "c"]),
                pinned=n == 0,
            )
            for n in range(15)
        ]
        by_age, budget_tokens = sorted(memories, key=lambda memory: memory.when), rng.randint(100, 900)
        try:
            sent = MemoryStore(memories=memories).recall("Tea?", NOW, budget_tokens, count=len)
        except BudgetError:
            assert memories[0].topic
            continue
        assert memories[0] in sent
        assert len(with_passages("", sent)["content"]) <= budget_tokens
        for topic in "abc":
            told, known = ([memory for memory in each if memory.topic == topic] for each in (sent, by_age))
            assert told == known[len(known) - len(told) :]


def test_an_update_that_shares_no_word_with_the_question_is_sent_first():
    store = MemoryStore()
    old = store.remember("The stack is FastAPI with PostgreSQL.", NOW - timedelta(90), topic="stack")
    new = store.remember("We switched the database to MySQL.", NOW - timedelta(60), topic="stack")
    for day in range(30):
        store.remember(f"Stand-up number {day} was short.", NOW - timedelta(day))
    assert store.recall("What is the stack?", NOW, 250, count=len)[:2] == [old, new]
    assert store.recall("What is the stack?", NOW, 100, count=len) == [new]


def test_the_formula_alone_loses_the_old_allergy_and_a_pin_saves_it():
    cough = QUESTIONS[0]
    assert not cough.answered_by(MemoryStore(ALIASES, MEMORIES, embed=embed).recall(cough.text, NOW, 250))
    assert cough.answered_by(MemoryStore(ALIASES, PINNED, embed=embed).recall(cough.text, NOW, 250))
    with pytest.raises(BudgetError, match="budget_tokens is 10;"):
        MemoryStore(ALIASES, PINNED).recall(cough.text, NOW, 10)


@pytest.mark.parametrize(
    ("text", "says"),
    [("Margaret fell.", "P-1042 or P-2077"), ("Peggy met Tom.", "P-1042 or P-3310"), ("She fell.", "nobody")],
)
def test_the_store_does_not_guess_who_is_meant(text, says):
    store = MemoryStore(ALIASES)
    with pytest.raises(MemoryStoreError, match=says):
        store.remember(text, NOW)
    assert store.memories == []
    assert store.remember(text, NOW, entity="P-1042").entity == "P-1042"


def test_a_shared_name_is_settled_by_another_in_the_same_text():
    assert MemoryStore(ALIASES).resolve("Margaret (Greta) rang.") == "P-2077"


def test_a_store_needs_no_entities():
    store = MemoryStore()
    assert store.recall("Anything?", NOW, 100) == []
    memories = [store.remember(text, NOW) for text in ("Uses tabs.", "Deploys on Fridays.", "Uses tabs.")]
    assert store.rank("When do we deploy?", NOW) == [memories[1], memories[0]]


def test_names_are_found_in_a_script_without_spaces():
    assert link_entities("פגשתי את בן־גוריון", {"a": ["בן גוריון"]}) == [{"a"}]  # a Hebrew hyphen
    assert link_entities("请问王小明今天来吗", {"a": ["王小明"], "b": ["王小"], "c": ["?"]}) == [{"a"}]


def test_only_the_names_are_taken_out():
    assert (
        without_names("TOMAS's dose (P-3310) is 2.5 tomorrow", ALIASES["P-3310"]) == "dose () is 2.5 tomorrow"
    )


@pytest.mark.parametrize(
    ("attempt", "says"),
    [
        (lambda store: store.remember("Tom fell.", datetime(2026, 1, 1)), "time zone"),
        (lambda store: store.rank("Tom?", "2026-01-01"), "time zone"),
        (lambda store: store.remember("Tom fell.", NOW, importance=11), "from 0 to 10"),
        (lambda store: store.remember(" ", NOW, entity=""), "needs some text"),
        (lambda store: store.remember("He fell.", NOW, entity="Tom"), "add_entity"),
        (lambda store: store.recall("Tom?", NOW, 100, ranked_percent=170), "from 0 to 100"),
        (lambda store: store.recall("Tom?", NOW, 100, ranked_percent=0.7), "whole number"),
        (lambda store: store.add_entity("P-9", ["Ann"]), "some text"),
        (lambda store: MemoryStore(keyword_weight=30), "from 0 to 1"),
    ],
)
def test_bad_input_is_named(attempt, says):
    with pytest.raises(MemoryStoreError, match=says):
        attempt(MemoryStore(ALIASES))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_memories_and_aliases_survive_a_new_session(tmp_path, encoding):
    path, tomorrow = tmp_path / "memórias.json", MemoryStore()
    MemoryStore(ALIASES, PINNED).save(path)
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding)
    tomorrow.load(path)
    assert (tomorrow.aliases, tomorrow.memories) == (ALIASES, PINNED)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-9],
        lambda text: "[]",
        lambda text: text.replace("memories 1", "memories 2"),
        lambda text: text.replace("+00:00", ""),
        lambda text: text.replace('"topic"', '"subject"'),
        lambda text: text.replace('"entity": "P-1042"', '"entity": "P-1024"'),
    ],
)
def test_a_damaged_file_changes_nothing(tmp_path, damage):
    path, store = tmp_path / "memories.json", MemoryStore(ALIASES, PINNED)
    store.save(path)
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(SessionError, match=r"memories\.json"):
        store.load(path)
    assert store.memories == PINNED


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SessionError, match="nowhere"):
        MemoryStore().load(tmp_path / "nowhere.json")


def test_saving_goes_through_a_link(tmp_path):
    real, link, store = tmp_path / "real.json", tmp_path / "link.json", MemoryStore()
    store.save(real)
    link.symlink_to(real)
    store.remember("Uses tabs.", NOW)
    store.save(link)
    assert link.is_symlink()
    assert "Uses tabs." in real.read_text(encoding="utf-8")


def test_saving_never_loses_a_newer_save(tmp_path):
    path, first, second = tmp_path / "memories.json", MemoryStore(), MemoryStore()
    first.save(path)
    second.load(path)
    kept = first.remember("Uses tabs.", NOW)
    first.save(path)
    with pytest.raises(SessionError, match="has changed"):
        second.save(path)
    second.load(path)
    assert second.memories == [kept]
    second.save(path)


def test_the_search_follows_the_list_and_embeds_a_memory_once():
    embedded = []
    store = MemoryStore(embed=lambda texts: embedded.extend(texts) or [[1, "tab" in text] for text in texts])
    tabs = store.remember("Uses tabs.", NOW)
    store.rank("tab?", NOW)
    fridays = store.remember("Deploys on Fridays.", NOW)
    assert store.rank("tab?", NOW) == [tabs, fridays]
    assert embedded.count("Uses tabs.") == 1
    store.memories = [fridays, tabs]
    assert store.candidates("tab?") == ([fridays, tabs], [0, 1])


@pytest.mark.parametrize("reply", [GOOD, f"Here they are:\n```\n- {GOOD}\n```"])
def test_distilled_memories_keep_their_dates_and_their_entity(reply):
    result = distill(METFORMIN, ask_claude(client(replies=[reply])))
    assert "\n".join(map(str, result.memories)) == GOOD
    assert {(each.entity, each.topic, each.importance) for each in result.memories} == {
        ("P-1042", "metformin", 8)
    }
    assert result.refused == []


@pytest.mark.parametrize(
    "reply",
    [
        "",
        GOOD.replace("500", "50"),
        GOOD.replace("04-20", "04-21"),
        f"{GOOD}\nAnd more.",
        GOOD + " Long." * 99,
    ],
)
def test_a_bad_rewrite_leaves_the_originals(reply):
    result = distill(METFORMIN, lambda prompt: reply)
    assert (result.memories, result.refused) == (METFORMIN, [reply])


def test_a_prompt_is_dated_bounded_and_about_one_entity_and_holds_no_pin():
    many = [Memory(f"Note {n}.", NOW - timedelta(n)) for n in range(2 * MAX_GROUP + 1)]
    prompts = []
    result = distill(PINNED + many, lambda prompt: prompts.append(prompt) or "")
    assert set(result.memories) == set(PINNED + many)
    groups = [[memory for memory in PINNED + many if str(memory) in prompt] for prompt in prompts]
    assert max(map(len, groups)) == MAX_GROUP
    assert all(len({(memory.entity, memory.topic) for memory in group}) == 1 for group in groups)
    assert not any(memory.pinned for group in groups for memory in group)


def test_a_reply_that_is_cut_off_is_not_used():
    with pytest.raises(SummaryError, match="max_tokens"):
        distill(METFORMIN, ask_claude(client(replies=[Reply(GOOD, "max_tokens")])))
    with pytest.raises(SettingError, match="asynchronous"):
        ask_claude(async_client())
