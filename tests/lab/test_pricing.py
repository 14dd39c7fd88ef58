import pytest
from anthropic.types import Usage

from contextlab.errors import ContextLabError
from contextlab.models import CHEAP_MODEL, MAIN_MODEL
from contextlab.pricing import dollars, prompt_tokens
from support.offline_api import RETIRED_MODEL


def test_each_kind_of_token_has_its_price():
    usage = {
        "input_tokens": 1_000,
        "output_tokens": 100,
        "cache_read_input_tokens": 10_000,
        "cache_creation_input_tokens": 3_000,
        "cache_creation": {"ephemeral_5m_input_tokens": 2_000, "ephemeral_1h_input_tokens": 1_000},
    }
    assert dollars(usage, MAIN_MODEL) == pytest.approx(0.002 + 0.001 + 0.001 + 0.005 + 0.004)
    assert dollars(Usage(**usage), MAIN_MODEL) == dollars(usage, MAIN_MODEL)
    assert prompt_tokens(usage) == 14_000


@pytest.mark.parametrize(
    ("model", "share"), [(MAIN_MODEL, 0.05), ("claude-fable-5-2", 0.025), ("claude-sonnet-5", 0.1)]
)
def test_each_model_has_its_own_price_for_a_cache_read(model, share):
    read, fresh = (dollars({field: 1_000}, model) for field in ("cache_read_input_tokens", "input_tokens"))
    assert read == pytest.approx(share * fresh)


def test_missing_cache_fields_are_zero():
    assert prompt_tokens(Usage(input_tokens=7, output_tokens=1)) == 7


def test_iterations_replace_the_top_level_figures():
    reply = {"input_tokens": 220, "output_tokens": 0}
    usage = reply | {"iterations": [{"input_tokens": 55_000, "output_tokens": 0}, reply]}
    assert dollars(usage, MAIN_MODEL) == pytest.approx(55_220 * 2 / 1e6)


def test_a_long_prompt_pays_the_higher_price_throughout():
    assert dollars({"input_tokens": 100_000}, CHEAP_MODEL) == pytest.approx(0.01)
    assert dollars({"input_tokens": 200_000}, CHEAP_MODEL) == pytest.approx(0.10)


def test_an_unknown_model_names_the_known_ones():
    with pytest.raises(ContextLabError, match=MAIN_MODEL):
        dollars({"input_tokens": 1}, RETIRED_MODEL)
