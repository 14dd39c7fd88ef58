"""Filling a JSON schema with values found in a text."""

import re
from typing import Any

from contextlab.api.standin.matching import stems
from contextlab.extractive import STOP_WORDS

_PATH = (
    r"(?<![\w./-])/?(?:[\w.-]{1,80}/){0,12}[\w-]{1,80}\.[A-Za-z]\w{0,7}\b|(?<![\w.])/?(?:\w{1,80}/){1,12}\w*"
)
_IDENTIFIER = r"(?<![\w-])(?=[\w-]{0,40}\d)\w[\w-]{2,40}"
_QUOTED = r"(?<=[\"“`])\w[^\"”`\n]{0,80}(?=[\"”`])"
_NAME = r"(?<=[\w,] )[A-ZÀ-Ý]\w+(?: [A-ZÀ-Ý]\w+){0,3}"
_NUMBER = r"(?<![\w.-])-?\d{1,15}(?:\.\d{1,15})?(?!\w)"
_WHOLE = r"(?s)\S.*"
# The words in a parameter's name, and what its value then looks like.
_KINDS = (
    ("path file filename directory folder", _PATH),
    ("email", r"[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})+"),
    ("url link", r"https?://\S*[\w/]"),
    ("date day", r"\d{4}-\d\d-\d\d|\b\d\d? [A-Z][a-z]+|\b[A-Z][a-z]+day\b"),
    ("id number code reference sku ticket", _IDENTIFIER),
    ("query question text message content summary note description reason answer body fact finding", _WHOLE),
)
_DEEPEST = 6  # a schema may refer to itself


def fill(schema: Any, text: str, *, choice: int = 0, guess: bool = False) -> Any:
    """A value for the schema, or None if the text lacks a required part. With guess, make do instead.

    choice picks among several paths or identifiers: 1 is the second, and None comes back if there is none.
    """
    filler = _Filler(schema, choice, guess)
    value = filler.value(schema, "", text, 0)
    return value if choice == 0 or filler.chose else None


class _Filler:
    def __init__(self, root: Any, choice: int, guess: bool) -> None:
        self._definitions = _mapping(_mapping(root).get("$defs"))
        self._choice, self._guess = choice, guess
        self.chose = False

    def value(self, given: Any, name: str, text: str, depth: int) -> Any:
        schema = _mapping(given)
        if depth > _DEEPEST:
            return None
        if "$ref" in schema:
            return self.value(
                self._definitions.get(str(schema["$ref"]).split("/")[-1]), name, text, depth + 1
            )
        if options := _sequence(schema.get("anyOf") or schema.get("oneOf")):
            return self.value(options[0], name, text, depth + 1)
        if options := _sequence(schema.get("enum")) or ([schema["const"]] if "const" in schema else []):
            return max(options, key=lambda option: len(stems(str(option)) & stems(text)))
        kind = next(iter(_sequence(schema.get("type"))), schema.get("type", "string" if depth else "object"))
        if kind == "object":
            return self._object(schema, text, depth)
        if kind == "array":
            items = (self.value(schema.get("items"), name, line, depth + 1) for line in text.splitlines())
            return [item for item in items if item is not None]
        if kind in ("integer", "number"):
            number = next(map(float, re.findall(_NUMBER, text)), 0.0 if self._guess else None)
            return (
                int(number) if number is not None and (kind == "integer" or number.is_integer()) else number
            )
        return False if kind == "boolean" else self._string(name, text)

    def _object(self, schema: dict[str, Any], text: str, depth: int) -> dict[str, Any] | None:
        properties = _mapping(schema.get("properties"))
        required = map(str, _sequence(schema.get("required")))
        filled = {name: self.value(properties.get(name), name, text, depth + 1) for name in required}
        return None if None in filled.values() else filled

    def _string(self, name: str, text: str) -> str | None:
        known = [pattern for names, pattern in _KINDS if stems(names) & stems(name)]
        for pattern in known[:1] or (_QUOTED, _PATH, _IDENTIFIER, _NAME):
            found: list[str] = [
                v for v in dict.fromkeys(re.findall(pattern, text)) if v.lower() not in STOP_WORDS
            ]
            if found and not self.chose and pattern in (_PATH, _IDENTIFIER) and self._choice < len(found):
                self.chose = True
                return found[self._choice]
            if found:
                return found[0]
        return text if self._guess else None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
