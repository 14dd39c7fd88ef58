"""What a client has used and spent."""

from dataclasses import dataclass, field
from typing import Any

from contextlab import pricing


@dataclass(frozen=True)
class Call:
    """One answered request."""

    model: str
    usage: dict[str, Any]

    @property
    def prompt_tokens(self) -> int:
        return pricing.prompt_tokens(self.usage)

    @property
    def output_tokens(self) -> int:
        return self.usage.get("output_tokens") or 0

    @property
    def cache_read_tokens(self) -> int:
        return self.usage.get("cache_read_input_tokens") or 0

    @property
    def cache_write_tokens(self) -> int:
        return self.usage.get("cache_creation_input_tokens") or 0

    @property
    def dollars(self) -> float:
        return pricing.dollars(self.usage, self.model)


@dataclass(repr=False)
class Ledger:
    """Every answered request of one client, oldest first. Refusals and token counts are free."""

    calls: list[Call] = field(default_factory=list)

    @property
    def dollars(self) -> float:
        return sum(call.dollars for call in self.calls)

    def __repr__(self) -> str:
        return f"<Ledger: {len(self.calls):,} calls, ${self.dollars:,.4f}>"
