"""What two real models say about the course's own texts, computed in advance so that nothing is downloaded.

`embed` and `cross_encode` stand in for their namesakes in `contextkeeper.embeddings`. The vectors are
all-MiniLM-L6-v2's, rounded to a byte a number; the scores are ms-marco-MiniLM-L6-v2's.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from contextlab.errors import ContextLabError
from contextlab.extractive import sentences
from contextlab.material import boatyard, lockers, patients
from contextlab.memories import without_names

PATH = Path(__file__).with_name("vectors.npz")


def embed(texts: Sequence[str]) -> list[list[float]]:
    """A vector of length 1 for each sentence or paragraph of the wiki, memory, or question about either."""
    return [_vector(text).tolist() for text in texts]


def embed_boatyard(texts: Sequence[str]) -> Any:
    """An array with a row for each text of a week at the boatyard. Any other is similar to nothing: zeros.

    Figures change with the seed, so each text was embedded with its figures blanked.
    """
    stored = _stored()
    return stored["vectors"][[stored["texts"].get(boatyard.blank_figures(text), -1) for text in texts]]


def similarities(question: str, texts: Sequence[str]) -> list[float]:
    """The cosine between the question's vector and each text's: 1 for the same meaning, about 0 for none."""
    return [float(_vector(question) @ _vector(text)) for text in texts]


def cross_encode(question: str, texts: Sequence[str]) -> list[float]:
    """How well each whole paragraph of the wiki answers one of the wiki's questions."""
    row = _look_up("questions", question)
    return [float(_stored()["scores"][row, _look_up("paragraphs", text)]) for text in texts]


def embedded_texts() -> list[str]:
    texts = [*sentences(lockers.WIKI), *lockers.PARAGRAPHS, *boatyard.everything_said()]
    texts += [question.text for question in lockers.WIKI_QUESTIONS]
    about = [(memory.text, memory.entity) for memory in patients.MEMORIES]
    about += [(question.text, question.entity) for question in patients.QUESTIONS]
    for text, entity in about:
        texts += [text, without_names(text, patients.ALIASES[entity])]
    return [*dict.fromkeys(texts)]


def rebuild(
    embed: Callable[[list[str]], Sequence[Sequence[float]]],
    cross_encode: Callable[[str, list[str]], Sequence[float]],
    path: Path = PATH,
) -> bool:
    """Run the real models if the texts have changed since `path` was written. Return whether they had."""
    import numpy as np

    texts, questions = embedded_texts(), [question.text for question in lockers.WIKI_QUESTIONS]
    inputs: dict[str, Any] = {"texts": texts, "questions": questions, "paragraphs": lockers.PARAGRAPHS}
    if path.exists():
        with np.load(path) as stored:
            if all(stored[name].tolist() == inputs[name] for name in inputs):
                return False
    vectors = np.array(embed(texts))
    rounded = np.round(127 * vectors / abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    scores = np.array([cross_encode(question, lockers.PARAGRAPHS) for question in questions], np.float16)
    np.savez_compressed(path, vectors=rounded, scores=scores, **inputs)
    _stored.cache_clear()
    return True


@cache
def _stored() -> dict[str, Any]:
    import numpy as np

    with np.load(PATH) as file:
        stored = dict(file)
    for name in ("texts", "questions", "paragraphs"):
        stored[name] = {text: row for row, text in enumerate(stored[name].tolist())}
    vectors = stored["vectors"] / np.linalg.norm(stored["vectors"], axis=1, keepdims=True)
    return stored | {"vectors": np.vstack([vectors, np.zeros_like(vectors[0])])}  # row -1: no known text


def _look_up(name: str, text: str) -> int:
    row: int | None = _stored()[name].get(text)
    if row is None:
        raise ContextLabError(
            f"nothing is stored for {text[:60]!r}, only for the course's own texts. For yours, install the "
            "`embed` extra and use contextkeeper.embeddings."
        )
    return row


def _vector(text: str) -> Any:
    return _stored()["vectors"][_look_up("texts", text)]
