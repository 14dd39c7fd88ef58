"""Model ids, windows and prices. They change, so they stand here and nowhere else."""

from dataclasses import dataclass

from contextlab.errors import ContextLabError

AS_OF = "2027-01"  # from Anthropic's documentation; check its pricing page before you budget real money
MAIN_MODEL = "claude-sonnet-5-5"
CHEAP_MODEL = "claude-haiku-5-5"
OLDER_MODEL = "claude-haiku-4-5"  # on the older tokenizer


@dataclass(frozen=True)
class Model:
    id: str
    window_tokens: int
    max_output_tokens: int
    input_dollars_per_million: float
    output_dollars_per_million: float
    cache_minimum_tokens: int
    tokenizer: str  # "older" or "newer"


MODELS = {
    model.id: model
    for model in (
        Model("claude-sonnet-5-5", 1_000_000, 128_000, 2, 10, 512, "newer"),
        Model("claude-haiku-5-5", 1_000_000, 128_000, 0.10, 0.50, 512, "newer"),
        Model("claude-opus-5-5", 1_000_000, 128_000, 4, 20, 512, "newer"),
        Model("claude-haiku-4-5", 200_000, 64_000, 1, 5, 4_096, "older"),
    )
}


def model_info(model_id: str) -> Model:
    if model_id not in MODELS:
        raise ContextLabError(f"unknown model {model_id!r}; the table has {', '.join(MODELS)}")
    return MODELS[model_id]
