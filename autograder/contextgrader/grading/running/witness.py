"""Runs beside a student's code, and notes what the real `check` concludes in a test cell.

It is imported before the first cell, so it holds the real `check` whatever the notebook later binds to
that name.
"""

import dataclasses
from typing import Any

from contextgrader import check
from contextgrader.records import RECORDS

_seen: list[dict[str, Any]] = []


def arm(namespace: dict[str, Any]) -> None:
    """Make `check` in the next cell the real one."""
    _seen.clear()
    namespace["check"] = _witnessed_check


def testimony() -> list[dict[str, Any]]:
    """Return the record of each check that ran since `arm`."""
    return list(_seen)


def _witnessed_check(*arguments: Any, **options: Any) -> None:
    before, returned = len(RECORDS), False
    try:
        check(*arguments, **options)
        returned = True
    finally:
        for record in RECORDS[before:][-1:]:  # the answer ran first, so the last record is the check's own
            _seen.append(dataclasses.asdict(record) | {"passed": returned and record.passed})
