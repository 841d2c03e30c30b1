"""A revisit: a follow-up that opens by itself on a date."""

import re
from datetime import date

from pydantic import AwareDatetime

from council.domain.base import Model
from council.domain.errors import NotFound
from council.domain.names import REVISIT_PREFIX
from council.domain.record import Item, Record


class Revisit(Model):
    id: str
    """Also the id that its follow-up will have."""
    council: str
    """The council that it follows up."""
    on: date
    at: AwareDatetime
    """When on that date."""
    title: str
    question: str
    """What the follow-up is asked."""
    text: str = ""
    """The user's own words in that."""
    deferral: int | None = None
    """Which of the council's deferrals it is about, counted from 1."""
    problem: str | None = None
    """Why its follow-up could not be opened."""

    @property
    def workflow_id(self) -> str:
        return f"{REVISIT_PREFIX}{self.id}"


def deferrals(record: Record) -> list[Item]:
    return [item for item in record.items if item.origin == "deferred"]


def deferral_number(record: Record, typed: int | str) -> int:
    count, digits = len(deferrals(record)), str(typed).strip()
    if not (re.fullmatch(r"[0-9]{1,4}", digits) and 1 <= int(digits) <= count):
        has = f"Its deferrals are numbered from 1 to {count}" if count else "It deferred nothing"
        raise NotFound(f"{record.id} has no deferral `{digits[:20]}`. {has}. Name none to revisit the whole decision.")
    return int(digits)
