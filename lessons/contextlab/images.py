"""What an image costs. Its pixels decide; the length of its base64 text says nothing."""

import base64
import io
from bisect import bisect_right
from math import ceil

from contextlab.messages import Block
from contextlab.models import model_info

PATCH_PIXELS = 28  # one token for each square of this side
# A larger image is scaled down, silently, until it meets both limits: (long edge in pixels, tokens).
_LIMITS = {"newer": (2_576, 4_784), "older": (1_568, 1_568)}


def image_tokens(block: Block, model: str | None = None) -> int:
    """Tokens for an image block: the cap when its size is unknown, the larger figure when the model is."""
    long_edge_pixels, cap_tokens = _LIMITS[model_info(model).tokenizer if model else "newer"]
    size = image_size(block)
    if size is None:
        return cap_tokens
    long, short = max(size), min(size)

    def tokens_at(edge: int) -> int:
        return ceil(edge / PATCH_PIXELS) * ceil(short * edge / long / PATCH_PIXELS)

    edges = range(1, min(long, long_edge_pixels) + 1)
    return tokens_at(edges[bisect_right(edges, cap_tokens, key=tokens_at) - 1])


def image_size(block: Block) -> tuple[int, int] | None:
    """Width and height, from the file's header. None for a URL, a file id or data that is no image."""
    from PIL import Image

    try:
        data = base64.b64decode(block["source"]["data"])
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            return image.size
    except (KeyError, TypeError, ValueError, OSError, Image.DecompressionBombError):
        return None


def image_block(width: int, height: int) -> Block:
    """A real, blank PNG of this size. Its data is tiny, yet it costs as much as a photograph."""
    from PIL import Image

    file = io.BytesIO()
    Image.new("1", (width, height), 1).save(file, "PNG")
    data = base64.b64encode(file.getvalue()).decode("ascii")
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
