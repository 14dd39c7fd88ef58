"""How far the offline API's counts are from the real API's.

CONTEXTLAB_TOKEN_RECORDS names a JSON Lines file of recorded requests, each with `model`, `tokenizer`
("older" or "newer"), `request` and `input_tokens`. The vocabulary sizes and the overheads were fitted to
its odd-numbered lines; the even-numbered ones are held out.
"""

import json
import os
from pathlib import Path
from statistics import median

import pytest

from contextlab.api.counting import prompt_size
from contextlab.api.request import lay_out
from contextlab.models import MAIN_MODEL, MODELS, OLDER_MODEL

RECORDS = os.environ.get("CONTEXTLAB_TOKEN_RECORDS")


def relative_error(record):
    """Counted without the request rules, since some records are of retired models with other rules."""
    nearest = MODELS[OLDER_MODEL if record["tokenizer"] == "older" else MAIN_MODEL]
    body = record["request"]
    request = lay_out(body, MODELS.get(record["model"], nearest))
    return abs(prompt_size(request) / record["input_tokens"] - 1)


@pytest.mark.skipif(not RECORDS, reason="set CONTEXTLAB_TOKEN_RECORDS to a file of recorded requests")
@pytest.mark.parametrize("tokenizer", ["older", "newer"])
def test_median_error_on_held_out_records(tokenizer):
    held_out = map(json.loads, Path(RECORDS).read_text(encoding="utf-8").splitlines()[1::2])
    errors = [relative_error(record) for record in held_out if record["tokenizer"] == tokenizer]
    print(f"\n{tokenizer}: {len(errors)} records, median error {median(errors):.1%}, worst {max(errors):.1%}")
    assert median(errors) < 0.15
