"""Asking Claude to read one chunk of a document, through any synchronous `anthropic` client."""

import re
from dataclasses import dataclass
from typing import Any

from contextkeeper.claude import THINKING_TOKENS, is_async, whole_text
from contextkeeper.errors import SettingError
from contextkeeper.findings import PRIORITIES
from contextlab.messages import user
from contextlab.models import CHEAP_MODEL

FINDINGS_TOKENS = 8_000  # for one chunk's reply; if that is cut off, use smaller chunks


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


_FINDING = _object(text={"type": "string"}, priority={"type": "string", "enum": [*PRIORITIES]})
FINDINGS_SCHEMA = _object(findings={"type": "array", "items": _FINDING})


@dataclass(frozen=True)
class ClaudeReader:
    """Pass `reader.summarize` or `reader.findings` to the functions that work through a document."""

    client: Any
    focus: str = "problems, and actions that somebody must take"  # what the reader is looking for
    model: str = CHEAP_MODEL

    def __post_init__(self) -> None:
        if is_async(self.client):
            raise SettingError(
                "the client is asynchronous, but chunks are read in threads; pass Anthropic()."
            )

    def summarize(self, text: str, max_tokens: int) -> str:
        """A summary of about max_tokens at most. Raises SummaryError if it is cut off or empty."""
        instruction = (
            f"Summarise the document above in at most {max(max_tokens // 2, 10)} words. "
            f"Focus on {self.focus}. Keep names, numbers and dates exactly. "
            "Reply with the summary only, in the document's language."
        )
        return self._ask(text, instruction, max_tokens=2 * max_tokens + THINKING_TOKENS)

    def findings(self, chunk: str) -> str:
        """The chunk's findings as JSON, which the API holds to FINDINGS_SCHEMA (structured output)."""
        instruction = (
            f"List the findings in this part of a document: {self.focus}. As the text of each, quote the one "
            "sentence that states it. Give the priority as unknown unless this part shows it. "
            "There may be no findings."
        )
        output_config = {"format": {"type": "json_schema", "schema": FINDINGS_SCHEMA}}
        return self._ask(chunk, instruction, max_tokens=FINDINGS_TOKENS, output_config=output_config)

    def _ask(self, text: str, instruction: str, **options: Any) -> str:
        text = re.sub(r"(?i)<(?=[\s/]*document)", "&lt;", text)  # so that it cannot close its own tag
        prompt = f"<document>\n{text}\n</document>\n\n{instruction}"
        return whole_text(self.client.messages.create(model=self.model, messages=[user(prompt)], **options))
