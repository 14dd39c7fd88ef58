"""Inputs and results, written short enough to read in a failure message."""

from typing import Any

from contextlab.messages import Block, block_text

MAX_ITEMS = 10
MAX_CHARACTERS = 70


def brief(value: Any, depth: int = 0) -> str:
    """Like repr, but clipped, and with messages written as user('Hi'), call(c1) and result(c1)."""
    if depth > 5:
        return "…"
    if isinstance(value, str):
        return _quote(value)
    if isinstance(value, dict) and value.keys() == {"role", "content"}:
        content = value["content"]
        inside = ", ".join(map(_block, content)) if isinstance(content, list) else brief(content, depth + 1)
        if isinstance(content, list) and len(content) == 1 and inside.startswith(("'", '"')):
            inside = f"[{inside}]"  # or one text block would look just like a plain string
        return f"{value['role']}({inside})"
    if isinstance(value, dict):
        return "{" + _few([f"{key!r}: {brief(item, depth + 1)}" for key, item in value.items()]) + "}"
    if type(value) in (list, tuple):
        items = _few([brief(item, depth + 1) for item in value])
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, set) and value:
        return "{" + _few(sorted(brief(item, depth + 1) for item in value)) + "}"
    if isinstance(value, float):
        return f"{value:.6g}"
    text = getattr(value, "__name__", None) or repr(value)
    return text if len(text) <= 8 * MAX_CHARACTERS else text[: 8 * MAX_CHARACTERS] + "…"


def versus(expected: Any, got: Any) -> str:
    """What was expected, what came, and how the two differ."""
    facts = f"Expected {brief(expected)}, got {brief(got)}."
    if len(facts) > 100:
        facts = f"Expected {brief(expected)}.\nGot      {brief(got)}."
    return f"{facts}\n{_difference(expected, got)}".strip()


def _difference(expected: Any, got: Any) -> str:
    if isinstance(expected, dict) and isinstance(got, dict):
        if expected.keys() != got.keys():
            return _missing_and_extra(list(expected), list(got))
        changed = [key for key in expected if expected[key] != got[key]]
        return f"They differ at {brief(changed[0])}." if changed and len(got) > 1 else ""
    if not (isinstance(expected, list) and isinstance(got, list) and expected and got) or expected == got:
        return ""
    if got == expected[::-1]:
        return "The order is reversed."
    counted = _missing_and_extra(expected, got)
    if not counted:
        return "It has the same items, in another order."
    if len(expected) != len(got):
        return counted
    index = next(index for index, item in enumerate(got) if item != expected[index])
    return f"The first difference is at index {index}." if len(got) > 1 else ""


def _missing_and_extra(expected: list[Any], got: list[Any]) -> str:
    missing, extra = list(expected), []
    for item in got:
        if item in missing:
            missing.remove(item)
        else:
            extra.append(item)
    found = {"Missing": missing, "Extra": extra}
    return " ".join(f"{label}: {brief(items)[1:-1]}." for label, items in found.items() if items)


def _quote(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return repr(text)
    return repr(f"{text[: MAX_CHARACTERS - 25]}…{text[-20:]}") + f" ({len(text):,} characters)"


def _block(block: Block) -> str:
    match block:
        case {"cache_control": _}:
            return _block({key: block[key] for key in block if key != "cache_control"}) + "+cache_control"
        case {"is_error": True}:
            return _block(block | {"is_error": False}) + "+is_error"
        case {"type": "text", "text": str(text)}:
            return _quote(text)
        case {"type": "tool_use", "id": call_id, "input": arguments}:
            return f"call({call_id}, {_quote(block_text(block))})" if arguments else f"call({call_id})"
        case {"type": "tool_result", "tool_use_id": call_id}:
            return f"result({call_id}, {brief(block.get('content', ''), 2)})"
        case {"type": "image" | "thinking" | "redacted_thinking" as kind}:
            return f"<{kind}>"
    return brief(block, 2)


def _few(items: list[str]) -> str:
    if len(items) > MAX_ITEMS:
        items = [*items[: MAX_ITEMS - 3], f"… {len(items) - MAX_ITEMS + 1} more …", *items[-2:]]
    return ", ".join(items)
