"""The date of a revisit, as people type it."""

import re
from calendar import monthrange
from datetime import date, datetime, time, timedelta

from council.domain.errors import BadInput

MORNING = time(9)
MOST_YEARS = 10
_FROM_NOW = re.compile(r"(?:in |\+)?(\d{1,4}) ?(d|days?|w|weeks?|m|months?|y|years?)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})")


def read_moment(typed: str | date, now: datetime) -> datetime:
    """A day begins at nine in this machine's time zone, and today begins `now`."""
    text, today = " ".join(str(typed).split()), now.astimezone().date()
    try:
        day = _day(text.lower(), today)
        moment = datetime.combine(day, MORNING).astimezone() if day else datetime.fromisoformat(text)
        moment = now.astimezone() if day == today else moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError):
        raise BadInput(
            f"`{text[:40]}` is not a date that can be read in only one way. "
            f"Write the year first, as in {today + timedelta(days=90)}, or say `tomorrow`, `6 weeks` or `3 months`."
        ) from None
    if moment < now:
        raise BadInput(f"{text[:40]} has passed. Name a later date, or `today`.")
    if moment.year > today.year + MOST_YEARS:
        raise BadInput(f"{text[:40]} is more than {MOST_YEARS} years away. Name an earlier date.")
    return moment


def _day(text: str, today: date) -> date | None:
    if named := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, named.groups()))
    if not (span := _FROM_NOW.fullmatch({"today": "0d", "tomorrow": "1d"}.get(text, text))):
        return date.fromisoformat(text) if len(text) <= len("2000-01-01") else None
    count, unit = int(span[1]), span[2][0]
    if unit in "dw":
        return today + timedelta(days=count * (7 if unit == "w" else 1))
    year, month = divmod(today.year * 12 + today.month - 1 + count * (12 if unit == "y" else 1), 12)
    return date(year, month + 1, min(today.day, monthrange(year, month + 1)[1]))
