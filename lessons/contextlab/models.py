"""Model ids, windows and prices. They change, so they stand here and nowhere else."""

from dataclasses import dataclass, replace
from typing import Any

from contextlab.errors import ContextLabError

AS_OF = "2027-01"  # from Anthropic's documentation; check its pricing page before you budget real money
MAIN_MODEL = "claude-sonnet-5-5"
CHEAP_MODEL = "claude-haiku-5-5"
OLDER_MODEL = "claude-haiku-4-5"  # on the older tokenizer

# Prices of cached input, as multiples of the ordinary input price.
CACHE_WRITE_5M = 1.25
CACHE_WRITE_1H = 2.0
CACHE_READ = 0.1  # on most models, but not on MAIN_MODEL: see `Model.cache_read`


@dataclass(frozen=True)
class LongContextPrice:
    """What the whole request costs once its prompt is larger than `above_tokens`."""

    above_tokens: int
    input_dollars_per_million: float
    output_dollars_per_million: float


@dataclass(frozen=True)
class Model:
    id: str
    window_tokens: int
    max_output_tokens: int
    input_dollars_per_million: float
    output_dollars_per_million: float
    cache_minimum_tokens: int
    tokenizer: str  # "older" or "newer"
    tool_prompt_tokens: int = 286  # the hidden prompt that any list of tools adds
    forced_tool_prompt_tokens: int = 406  # the same, when tool_choice forces a call
    cache_read: float = CACHE_READ  # the price of a cached token, as a multiple of the input price
    forced_tool_choice: bool = True  # may tool_choice force a call?
    prefill: bool = False  # may a request end with the assistant?
    system_role: bool = False  # may `messages` hold a system message, after the first?
    thinking_types: tuple[str, ...] = ("adaptive", "disabled")  # what `thinking.type` may be
    thinks_by_default: bool = True
    keeps_thinking: bool = True  # does earlier turns' thinking stay in the window, and get billed?
    binds_thinking: bool = False  # does a change to the history void every later thinking block?
    compaction: bool = True  # can the server compact the history?
    max_images: int = 600  # in one request, resent history included
    long_context: LongContextPrice | None = None
    unconfirmed: tuple[str, ...] = ()  # fields borrowed from the nearest documented model, or a user's report

    @property
    def thinking_off(self) -> dict[str, str] | None:
        """The `thinking` setting that turns thinking off. None if the model always thinks."""
        for kind in self.thinking_types:
            if kind in ("disabled", "between_tools"):
                return {"type": kind}
        return None


def _series_5(name: str, dollars_in: float, dollars_out: float, *unconfirmed: str, **traits: Any) -> Model:
    traits = {
        "system_role": True,
        "binds_thinking": True,
        "unconfirmed": _TOOL_PROMPT + unconfirmed,
        **traits,
    }
    return Model(name, 1_000_000, 128_000, dollars_in, dollars_out, 512, "newer", **traits)


def _opus_4(name: str, cache_minimum_tokens: int) -> Model:
    model = Model(name, 1_000_000, 128_000, 5, 25, cache_minimum_tokens, "newer", 290, 410)
    return replace(model, thinks_by_default=False)


def _series_4_6(name: str, dollars_in: float, dollars_out: float, cache_minimum_tokens: int) -> Model:
    model = Model(name, 1_000_000, 128_000, dollars_in, dollars_out, cache_minimum_tokens, "older", 497, 589)
    return replace(model, thinks_by_default=False, thinking_types=("adaptive", "enabled", "disabled"))


_MINIMUM = "cache_minimum_tokens"
_TOOL_PROMPT = ("tool_prompt_tokens", "forced_tool_prompt_tokens")
_ALWAYS = ("adaptive",)  # thinking cannot be turned off
_HAIKU_4_5 = replace(
    Model("claude-haiku-4-5", 200_000, 64_000, 1, 5, 4_096, "older", 496, 588),
    prefill=True,
    thinking_types=("enabled", "disabled"),
    thinks_by_default=False,
    keeps_thinking=False,
    compaction=False,
    max_images=100,
)

# claude-opus-5-6 is left out: its window and prices are unconfirmed.
MODELS = {
    model.id: model
    for model in (
        _series_5(
            "claude-sonnet-5-6", 2, 10, _MINIMUM, "cache_read", "system_role",
            thinking_types=_ALWAYS, forced_tool_choice=False,
        ),
        _series_5(
            "claude-sonnet-5-5", 2, 10,
            cache_read=0.05, thinking_types=("adaptive", "between_tools"), forced_tool_choice=False,
        ),
        _series_5(
            "claude-haiku-5-5", 0.10, 0.50, "thinking_types", "long_context",
            long_context=LongContextPrice(100_000, 0.50, 2.50),
        ),
        _series_5(
            "claude-opus-5-5", 4, 20,
            cache_read=0.05, thinking_types=_ALWAYS, forced_tool_choice=False,
        ),
        _series_5("claude-fable-5-2", 8, 40, "forced_tool_choice", cache_read=0.025, thinking_types=_ALWAYS),
        _series_5(
            "claude-fable-5-1", 10, 50, _MINIMUM,
            cache_read=0.025, thinking_types=_ALWAYS, forced_tool_choice=False,
        ),
        _series_5("claude-fable-5", 10, 50, thinking_types=_ALWAYS, binds_thinking=False),
        Model("claude-opus-5", 1_000_000, 128_000, 5, 25, 512, "newer", 286, 406, system_role=True),
        Model("claude-sonnet-5", 1_000_000, 128_000, 2, 10, 1_024, "newer", 354, 474),
        replace(_opus_4("claude-opus-4-8", 1_024), system_role=True),
        replace(_opus_4("claude-opus-4-7", 2_048), unconfirmed=_TOOL_PROMPT),
        replace(_series_4_6("claude-opus-4-6", 5, 25, 4_096), unconfirmed=_TOOL_PROMPT),
        _series_4_6("claude-sonnet-4-6", 3, 15, 1_024),
        _HAIKU_4_5,
        replace(_HAIKU_4_5, id="claude-haiku-4-5-20251001"),
    )
}  # fmt: skip


def model_info(model_id: str) -> Model:
    if model_id not in MODELS:
        raise ContextLabError(f"unknown model {model_id!r}; the table has {', '.join(MODELS)}")
    return MODELS[model_id]
