"""all-MiniLM-L6-v2's vectors for what is said at the boatyard, computed in advance.

Figures change with the seed, so each text was embedded with its figures blanked. Names and ids were left in.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from contextlab.material.boatyard.week import blank_figures, fill, script

PATH = Path(__file__).with_name("vectors.npz")
DIMENSIONS = 384


def embed(texts: Sequence[str]) -> Any:
    """An array with a row of length 1 for each of the person's messages, job sheets and questions.

    Any other text gets zeros, and so is similar to nothing.
    """
    rows, vectors = _stored()
    return vectors[[rows.get(blank_figures(text), -1) for text in texts]]


def embedded_texts() -> list[str]:
    written = script()
    texts = [said for said, _ in written["chat"]] + written["sheet_requests"] + [written["log"]["say"]]
    for plant in written["rules"] + written["asides"]:
        texts += _wordings(plant)
    for job, work in written["jobs"]:
        texts += _wordings(written["job"], job=job, work=work)
    for boat, owner, arrival in written["boats"]:
        texts.append(arrival)
        for topic in written["topics"]:
            texts += [*_wordings(topic, boat=boat), fill(topic["ask"], boat=f"{owner}'s boat")]
    return [*map(blank_figures, texts)]


def rebuild(embed: Callable[[list[str]], Sequence[Sequence[float]]], path: Path = PATH) -> None:
    """After a change to script.toml, call this with `contextkeeper.embeddings.embed`."""
    import numpy as np

    texts = embedded_texts()
    vectors = np.array(embed(texts))
    rounded = np.round(127 * vectors / abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    np.savez_compressed(path, texts=texts, vectors=rounded)
    _stored.cache_clear()


def _wordings(plant: dict[str, Any], **slots: str) -> list[str]:
    says = plant["say"] if isinstance(plant["say"], list) else [plant["say"]]
    value = plant["values"].replace("%", "1").replace("#", "1")  # any figure will do, but its unit stays
    return [fill(text, value=value, **slots) for text in [*says, plant["ask"]]]


@cache
def _stored() -> tuple[dict[str, int], Any]:
    import numpy as np

    with np.load(PATH) as file:
        texts, vectors = file["texts"].tolist(), file["vectors"].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {text: row for row, text in enumerate(texts)}, np.vstack([vectors, np.zeros(DIMENSIONS)])
