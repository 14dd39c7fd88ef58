"""Collect a cell's outputs as a notebook would hold them, up to a cap."""

import json
from typing import Any

from contextgrader.grading.running.jobs import Output

MAX_TEXT_CHARACTERS = 100_000  # printed by one cell
MAX_RICH_BYTES = 4_000_000  # of pictures and tables shown by one cell
MAX_OUTPUTS = 1_000
MAX_ERROR_CHARACTERS = 5_000  # in a message, or in one entry of a traceback
CUT_SHORT = "\n... Output truncated ...\n"


def error_output(name: str, message: str, traceback: list[str] | None = None) -> Output:
    lines = traceback or [f"{name}: {message}"]
    return {
        "output_type": "error",
        "ename": name[:200],
        "evalue": message[:MAX_ERROR_CHARACTERS],
        "traceback": [line[:MAX_ERROR_CHARACTERS] for line in lines[:100] + lines[100:][-100:]],
    }


class Outputs:
    """Takes the messages that a kernel publishes while it runs one cell."""

    def __init__(self) -> None:
        self._clear()

    def add(self, kind: str, content: dict[str, Any]) -> None:
        if kind == "clear_output":
            self._clear_at_next = True
            if not content.get("wait"):
                self._clear()
        elif kind == "update_display_data":
            if self._has_room_for(content):
                for output in self._displays.get(_display_id(content), []):
                    output.update(data=content["data"], metadata=content["metadata"])
        elif kind in ("stream", "error", "display_data", "execute_result"):
            if self._clear_at_next:
                self._clear()
            self._append(kind, content)

    def finish(self, error: Output | None) -> list[Output]:
        """Return the outputs, with the cell's error among them even if its code kept that from showing."""
        outputs = [
            output | {"text": "".join(output["text"])} if "text" in output else output
            for output in self._kept
        ]
        if self._cut_short:
            outputs.append({"output_type": "stream", "name": "stdout", "text": CUT_SHORT})
        if error and not any(output.get("ename") == error["ename"] for output in outputs):
            outputs.append(error)
        return outputs

    def _clear(self) -> None:
        self._kept: list[Output] = []
        self._displays: dict[str | None, list[Output]] = {}
        self._text_room, self._rich_room = MAX_TEXT_CHARACTERS, MAX_RICH_BYTES
        self._clear_at_next = self._cut_short = False

    def _append(self, kind: str, content: dict[str, Any]) -> None:
        if len(self._kept) >= MAX_OUTPUTS and kind != "execute_result":
            self._cut_short = True
        elif kind == "stream":
            self._write(content["name"], content["text"])
        elif kind == "error":
            error = error_output(content["ename"], content["evalue"], content["traceback"])
            if self._has_room_for(error):
                self._kept.append(error)
        elif self._has_room_for(content):
            output = {"output_type": kind, "data": content["data"], "metadata": content["metadata"]}
            self._kept.append(output)
            if display_id := _display_id(content):
                self._displays.setdefault(display_id, []).append(output)

    def _write(self, name: str, text: str) -> None:
        self._cut_short |= len(text) > self._text_room
        if text := text[: self._text_room]:
            self._text_room -= len(text)
            if self._kept and self._kept[-1].get("name") == name:
                self._kept[-1]["text"].append(text)
            else:
                self._kept.append({"output_type": "stream", "name": name, "text": [text]})

    def _has_room_for(self, content: dict[str, Any]) -> bool:
        size = len(json.dumps(content, default=repr))
        if size > max(self._rich_room, 200):  # a number, which may be partial credit, always fits
            self._cut_short = True
            return False
        self._rich_room -= size
        return True


def _display_id(content: dict[str, Any]) -> str | None:
    return (content.get("transient") or {}).get("display_id")
