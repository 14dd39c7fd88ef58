"""What a thinking block's signature records. It holds all that is needed, so any client can check it."""

import base64
import json
from dataclasses import astuple, dataclass
from functools import lru_cache

from contextlab.api.request import digest


@dataclass(frozen=True)
class Signature:
    text: str  # digest of the thinking as it was shown
    prefix: str  # fingerprint of everything before its reply, thinking aside
    previous: str  # digest of the signature of the thinking block before it, or ""
    layout: str  # digest of where the thinking blocks stood in its reply
    tokens: int

    def __str__(self) -> str:
        fields = astuple(self)
        return base64.b64encode(json.dumps([*fields, digest(*fields)]).encode("ascii")).decode("ascii")


@lru_cache(maxsize=1_024)
def read_signature(signature: str) -> Signature | None:
    """None unless the offline API wrote it. The checksum catches accidents; it is no secret."""
    try:
        *fields, checksum = json.loads(base64.b64decode(signature, validate=True))
        return Signature(*fields) if checksum == digest(*fields) else None
    except (ValueError, TypeError):
        return None
