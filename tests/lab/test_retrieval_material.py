"""The wiki, the patients' memories, their stored vectors, and the widgets that explore them."""

import pytest

from contextkeeper.memory import rank_memories
from contextkeeper.memory_store import MemoryStore
from contextkeeper.retrieval import Retriever
from contextlab import ContextLabError
from contextlab.material import lockers, patients, vectors
from contextlab.pictures.evidence import show_evidence
from contextlab.widgets.ranking_weights import ranking_sliders
from contextlab.widgets.search_mix import search_mixer

STORE = MemoryStore(patients.ALIASES, patients.MEMORIES, embed=vectors.embed)


def test_each_piece_of_evidence_stands_in_one_place():
    for question in lockers.WIKI_QUESTIONS:
        assert lockers.WIKI.count(*question.evidence) == 1, question
    for question in patients.QUESTIONS:
        assert STORE.resolve(question.text) == question.entity
        for words in question.evidence:
            assert [memory.entity for memory in patients.MEMORIES if words in memory.text] == [
                question.entity
            ]


def test_the_stored_vectors_are_for_the_present_texts():
    def stale(*arguments):
        pytest.fail("the texts have changed: run `contextlab build` with the embed extra")

    assert not vectors.rebuild(stale, stale)


def test_rebuilding_writes_once_and_again_when_a_text_changes(tmp_path, monkeypatch):
    models = (lambda texts: [[1, len(text)] for text in texts]), (lambda question, texts: [0] * len(texts))
    path = tmp_path / "vectors.npz"
    assert [vectors.rebuild(*models, path), vectors.rebuild(*models, path)] == [True, False]
    monkeypatch.setattr(lockers, "WIKI", lockers.WIKI + "One more sentence.")
    assert vectors.rebuild(*models, path)


def test_an_unknown_text_points_to_the_extra():
    with pytest.raises(ContextLabError, match="`embed` extra"):
        vectors.embed(["Something of my own."])


def test_sent_text_stays_text():
    assert "<script>" not in show_evidence(lockers.WIKI_QUESTIONS[0], ["<script>"]).html


def test_a_long_passage_is_cut_but_its_evidence_shows():
    question = lockers.WIKI_QUESTIONS[0]
    picture = show_evidence(question, ["Filler. " * 200 + question.evidence[0]])
    assert f"<b>{question.evidence[0]}</b>" in picture.html
    assert len(picture.alt) < 300


def test_the_mixer_follows_each_control():
    mixer = search_mixer(Retriever(lockers.WIKI, vectors.embed).retrieve)
    assert "Not sent: “for ten minutes”" in mixer.picture.alt
    mixer.controls["keyword_weight"].value = 0
    assert "✓ A collection code" in mixer.picture.alt
    mixer.controls["question"].value = lockers.WIKI_QUESTIONS[0]
    assert "✓ Fault E-4170" in mixer.picture.alt
    mixer.controls["budget_tokens"].value = 50
    assert "Not sent: “Lean on the door”" in mixer.picture.alt


def test_the_ranking_sliders_follow_each_control():
    sliders = ranking_sliders(rank_memories, STORE.candidates)

    def move(**values):
        for name, value in values.items():
            sliders.controls[name].value = value
        return sliders.picture.alt

    assert "Not sent: “anaphylaxis after penicillin”" in move()
    assert "All sent" in move(recency=0)
    assert move(n=1).count("(importance") == 1
    assert "(importance 8)" in move(similarity=0)
    assert "entry buzzer" in move(importance=0, recency=1)
    assert "80.9 kg" in move(question=patients.QUESTIONS[-1])


@pytest.mark.parametrize(
    ("error", "says"), [(NotImplementedError, "not written yet"), (KeyError, "KeyError")]
)
def test_both_widgets_stay_calm(error, says):
    def broken(*arguments, **settings):
        raise error

    assert says in search_mixer(broken).picture.alt
    assert says in ranking_sliders(broken, STORE.candidates).picture.alt
