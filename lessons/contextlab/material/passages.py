"""Short passages of five kinds, each with its token count, for trying out an estimate."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Passage:
    kind: str  # "English", "Portuguese", "Chinese", "code" or "JSON"
    text: str  # ends with a line break, so the counts of joined passages add up
    tokens: int  # of the text alone, as the offline API counts it for MAIN_MODEL


_FILE = files("contextlab.material").joinpath("passages.toml")
PASSAGES = tuple(Passage(**row) for row in tomllib.loads(_FILE.read_text(encoding="utf-8"))["passage"])
