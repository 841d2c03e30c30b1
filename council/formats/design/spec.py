"""What the frame needs to know of `design`."""

from collections.abc import Iterable, Mapping

from council.domain.card import Card
from council.domain.formats import FormatSpec, Nominee, Reasoning, Subject
from council.domain.minutes import DesignMinutes
from council.domain.models import Catalog
from council.domain.record import Item, Record
from council.domain.roles import Role
from council.formats.design.items import items
from council.formats.design.log import sections
from council.formats.design.reasoning import reasoning
from council.planning.nominees import CORE, cued_then_core
from council.planning.roster import default_model
from council.render.words import Words

SMALL_MODEL_SEATS = 3


class Spec(FormatSpec):
    purpose = "A technical decision, argued by engineering roles"
    tools = checks_citations = True
    seats, fewest, most = "roles", 2, 16
    takes_project_seats = finds_options = True
    seat_rounds, chair_calls = 2, 5
    phases, blind_phases = ("openings", "cross-talk", "arbitration"), ("openings",)
    shown_under = {"options": "openings", "disagreements": "cross-talk"}

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        wanted = cued_then_core(subject.request, subject.pack, roles)
        cued = sum(why != CORE for why in wanted.values())
        local = default_model(catalog, subject.request.model, "standard").startswith("local:")
        return [Nominee(*each) for each in wanted.items()][: SMALL_MODEL_SEATS if local else min(6, max(4, cued + 2))]

    def rounds_text(self, card: Card) -> str:
        openings = "blind openings" if card.options else "blind proposals, grouped into options"
        return f"{openings}, cross-talk ({card.cross_talk_rounds} at most), arbitration"

    def tracker_items(self, record: Record) -> Iterable[Item]:
        return items(record, record.minutes) if isinstance(record.minutes, DesignMinutes) else ()

    def reasoning(self, record: Record) -> Reasoning:
        minutes = record.minutes
        assert isinstance(minutes, DesignMinutes)
        return reasoning(minutes)

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, DesignMinutes)
        return sections(record, record.minutes, Words(record))
