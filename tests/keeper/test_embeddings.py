import math
from importlib.util import find_spec

import pytest

from contextkeeper import embeddings
from contextkeeper.embeddings import EmbeddingError, cross_encode, embed

needs_extra = pytest.mark.skipif(
    not all(map(find_spec, embeddings.EXTRA_MODULES)), reason="the embed extra is not installed"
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
    assert scores == pytest.approx([8.607138, -4.320078], abs=0.02)


@pytest.mark.parametrize("texts", ["one text", [None]])
def test_anything_but_a_list_of_texts_is_refused(texts):
    with pytest.raises(EmbeddingError, match="list of strings"):
        embed(texts)


@pytest.mark.parametrize("load", [embeddings._embedder, embeddings._reranker])
def test_a_missing_extra_is_named(monkeypatch, load):
    monkeypatch.setattr(embeddings, "find_spec", lambda module: None)
    with pytest.raises(EmbeddingError, match="`embed` extra"):
        load.__wrapped__()


@needs_extra
def test_a_failed_download_says_that_the_network_is_needed(monkeypatch):
    def offline(*arguments):
        raise FileNotFoundError("not in the cache")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(EmbeddingError, match="needs the network"):
        embeddings._embedder.__wrapped__()
