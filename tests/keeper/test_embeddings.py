import math
import os
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from contextkeeper import embeddings
from contextkeeper.embeddings import EmbeddingError, cross_encode, embed
from contextlab.material import lockers, vectors

needs_extra = pytest.mark.skipif(
    not find_spec("sentence_transformers") and not os.environ.get("CONTEXTLAB_REQUIRE_EMBED"),
    reason="the embed extra is not installed",
)


@needs_extra
def test_a_paraphrase_is_nearer_than_a_sentence_with_the_same_words():
    question, paraphrase, lookalike = embed(
        ["How do I get my money back?", "Refunds go to the card you paid with.", "How do I stretch my back?"]
    )
    assert len(question) == 384
    assert math.hypot(*question) == pytest.approx(1, abs=1e-5)
    assert math.dist(question, paraphrase) < math.dist(question, lookalike)


@needs_extra
def test_empty_and_overlong_texts_get_a_vector():
    assert [len(vector) for vector in embed(["", "word " * 5_000, "青霉素"])] == [384] * 3
    assert embed([]) == []
    assert len(cross_encode("why? " * 1_000, ["word " * 5_000])) == 1


@needs_extra
def test_the_cross_encoder_gives_the_scores_on_its_model_card():
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = cross_encode("How many people live in Berlin?", texts)
    assert scores == pytest.approx([8.607138, -4.320078], abs=0.001)


@needs_extra
def test_a_texts_result_does_not_depend_on_the_texts_beside_it():
    texts = ["Refunds go to the card you paid with.", "word " * 100]
    assert embed(texts)[:1] == embed(texts[:1])
    assert cross_encode("Why?", texts)[:1] == cross_encode("Why?", texts[:1])


@needs_extra
def test_the_courses_stored_numbers_are_the_real_models():
    texts = vectors.embedded_texts()[::20]
    assert (np.multiply(vectors.embed(texts), embed(texts)).sum(axis=1) > 0.999).all()
    pairs = lockers.WIKI_QUESTIONS[22].text, lockers.PARAGRAPHS[4:8]
    assert vectors.cross_encode(*pairs) == pytest.approx(cross_encode(*pairs), abs=0.02)


@pytest.mark.parametrize("texts", ["one text", [None]])
def test_anything_but_a_list_of_texts_is_refused(texts):
    with pytest.raises(EmbeddingError, match="list of strings"):
        embed(texts)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EmbeddingError, match="`embed` extra"):
        embeddings._model.__wrapped__(embeddings.EMBEDDING_MODEL)


@needs_extra
@pytest.mark.parametrize("name", [embeddings.EMBEDDING_MODEL, embeddings.RERANKING_MODEL])
def test_a_failed_download_says_that_the_network_is_needed(monkeypatch, tmp_path, name):
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))  # an empty cache
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(EmbeddingError, match="needs the network"):
        embeddings._model.__wrapped__(name)
