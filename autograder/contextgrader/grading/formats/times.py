"""Times as course sites write them, and lengths of time as people say them."""

import contextlib
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo


def read_time(text: str) -> str:
    """Return the time in ISO form. Raise ValueError if it is none, or if day and month could be swapped."""
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text).isoformat()
    import dateparser  # slow to load; Moodle writes dates in the language of its user

    has_month_name = re.search(r"(?i)(?![ap]m|utc|gmt)\b[^\W\d]{3}|^\d{4}", text)
    found = {
        dateparser.parse(text, settings={"STRICT_PARSING": True, **order})
        for order in ([{}] if has_month_name else [{"DATE_ORDER": "DMY"}, {"DATE_ORDER": "MDY"}])
    }
    times = [time for time in found if time]
    if len(times) != 1:
        raise ValueError("its day and month could be either way round" if times else "it is not a time")
    return times[0].isoformat()


def in_utc(time: str, zone: str) -> str:
    """Return an ISO time as nbgrader writes it. One that names no zone is in `zone`, or this computer's."""
    moment = datetime.fromisoformat(time)
    if zone and not moment.tzinfo:
        moment = moment.replace(tzinfo=ZoneInfo(zone))
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"


def duration(seconds: float) -> str:
    units = (("day", 86_400, 2), ("hour", 3_600, 2), ("minute", 60, 1))
    name, size = next(((name, size) for name, size, least in units if seconds >= least * size), ("second", 1))
    count = max(round(seconds / size), 1)
    return f"{count} {name}{'s' * (count != 1)}"
