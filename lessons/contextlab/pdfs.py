"""What is in a PDF. Like an image, it costs what it shows, whatever the length of its base64 text."""

import base64
import io
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from contextlab.messages import Block, rewrite_blocks

if TYPE_CHECKING:
    from pypdf import PdfReader


def is_pdf(block: Block) -> bool:
    return block["type"] == "document" and block["source"].get("type") in ("base64", "url", "file")


def pdf_pages(block: Block) -> int | None:
    """The pages of a document block. None for a URL, a file id or data that is no readable PDF."""
    source = block["source"]
    return _pages(source.get("data", "")) if source["type"] == "base64" else None


def pdfs_as_text(value: Any) -> Any:
    """A copy of a message or a block, in which each PDF is a document that holds only its text."""
    return rewrite_blocks(value, _as_text)


def _as_text(block: Block) -> Block:
    if not is_pdf(block):
        return block
    text = _text(block["source"].get("data", "")) or "[a PDF whose text could not be read]"
    return block | {"source": {"type": "text", "media_type": "text/plain", "data": text}}


@lru_cache(maxsize=8)  # a conversation resends its documents on every turn
def _pages(data: str) -> int | None:
    try:
        return len(_reader(data).pages)
    except Exception:  # a damaged file can make the reader raise almost anything
        return None


@lru_cache(maxsize=8)
def _text(data: str) -> str:
    try:
        text = "\n".join(page.extract_text() for page in _reader(data).pages)
    except Exception:
        return ""
    return text.encode("utf-8", "replace").decode("utf-8").strip()


def _reader(data: str) -> "PdfReader":
    from pypdf import PdfReader

    return PdfReader(io.BytesIO(base64.b64decode(data)))
