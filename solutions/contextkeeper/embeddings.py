"""Two small English models that run on a CPU: one embeds texts, the other re-ranks them.

Both need the `embed` extra. Each is fetched once from the Hugging Face hub (about 90 MB) and then read
from its cache. Texts are taken one at a time, so a text's result never depends on the texts beside it.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from contextkeeper.errors import EmbeddingError

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
RERANKING_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def embed(texts: Sequence[str]) -> list[list[float]]:
    """Return 384 numbers for each text, scaled to length 1, so that a dot product is a cosine.

    The model reads a text's first 256 word pieces, about 190 words. Split anything longer.
    """
    _require_texts(texts)
    vectors = _model(EMBEDDING_MODEL).encode(list(texts), batch_size=1, show_progress_bar=False)
    return [vector.tolist() for vector in vectors]


def cross_encode(question: str, texts: Sequence[str]) -> list[float]:
    """Return how well each text answers the question, from about -12 (unrelated) to about 11.

    The model reads the question and a text together, up to 512 word pieces. That judges better than
    comparing vectors, but nothing can be computed in advance: give it a shortlist.
    """
    _require_texts(texts)
    pairs = [(question, text) for text in texts]
    scores = _model(RERANKING_MODEL).predict(pairs, batch_size=1, show_progress_bar=False)
    return [float(score) for score in scores]


def _require_texts(texts: Sequence[str]) -> None:
    if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
        raise EmbeddingError("texts must be a list of strings; for a single text, pass [text].")


@cache
def _model(name: str) -> Any:
    try:
        from sentence_transformers import CrossEncoder, SentenceTransformer  # slow: it loads PyTorch
    except ModuleNotFoundError as error:
        raise EmbeddingError(
            f"the models need {error.name}; install the `embed` extra as docs/retrieval-and-memory.md shows."
        ) from error
    try:
        return (CrossEncoder if name == RERANKING_MODEL else SentenceTransformer)(name, device="cpu")
    except OSError as error:
        raise EmbeddingError(
            f"cannot fetch {name}; its first use needs the network. The hub said: {error}"
        ) from error
