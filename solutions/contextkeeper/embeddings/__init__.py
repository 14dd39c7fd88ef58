"""Two small English models that run on a CPU: one embeds texts, the other re-ranks them.

Both need the `embed` extra. Each is fetched once from the Hugging Face hub (about 90 MB) and then read
from its cache. Texts are taken one at a time, so a text's result never depends on the texts beside it.
"""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from contextkeeper.errors import EmbeddingError

EMBEDDING_REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # all-MiniLM-L6-v2 in ONNX form
RERANKING_REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
EXTRA_MODULES = ("huggingface_hub", "onnxruntime", "safetensors", "tokenizers")


def embed(texts: Sequence[str]) -> list[list[float]]:
    """Return 384 numbers for each text, scaled to length 1, so that a dot product is a cosine.

    The model reads a text's first 256 word pieces, about 190 words. Split anything longer.
    """
    _require_texts(texts)
    tokenizer, session = _embedder()
    vectors = []
    for text in texts:
        pieces = tokenizer.encode(text)
        inputs = {
            "input_ids": [pieces.ids],
            "attention_mask": [pieces.attention_mask],
            "token_type_ids": [pieces.type_ids],
        }
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        vectors.append((mean / (mean @ mean) ** 0.5).tolist())
    return vectors


def cross_encode(question: str, texts: Sequence[str]) -> list[float]:
    """Return how well each text answers the question, from about -12 (unrelated) to about 11.

    The model reads the question and a text together, up to 512 word pieces. That judges better than
    comparing vectors, but nothing can be computed in advance: give it a shortlist.
    """
    from contextkeeper.embeddings.bert import classify

    _require_texts(texts)
    tokenizer, weights = _reranker()
    pairs = (tokenizer.encode((question, text)) for text in texts)
    return [classify(weights, pair.ids, pair.type_ids) for pair in pairs]


def _require_texts(texts: Sequence[str]) -> None:
    if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
        raise EmbeddingError("texts must be a list of strings; for a single text, pass [text].")


def _fetch(repository: str, name: str) -> str:
    if missing := [module for module in EXTRA_MODULES if find_spec(module) is None]:
        raise EmbeddingError(
            f"the models need {', '.join(missing)}; install contextlab with its `embed` extra: "
            'in its folder, run pip install ".[embed]".'
        )
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(repository, name))
    except OSError as error:
        raise EmbeddingError(
            f"cannot fetch {name} of {repository}; its first use needs the network. The hub said: {error}"
        ) from error


def _tokenizer(repository: str, max_pieces: int) -> Any:
    path = _fetch(repository, "tokenizer.json")
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_pieces)
    return tokenizer.compile()


@cache
def _embedder() -> tuple[Any, Any]:
    path = _fetch(EMBEDDING_REPOSITORY, "onnx/model.onnx")
    from onnxruntime import InferenceSession

    return _tokenizer(EMBEDDING_REPOSITORY, 256), InferenceSession(path, providers=["CPUExecutionProvider"])


@cache
def _reranker() -> tuple[Any, Any]:
    path = _fetch(RERANKING_REPOSITORY, "model.safetensors")
    from safetensors.numpy import load_file

    return _tokenizer(RERANKING_REPOSITORY, 512), load_file(path)
