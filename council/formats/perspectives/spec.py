"""What the frame needs to know of `perspectives`."""

from collections.abc import Iterable, Mapping

from council.domain.formats import FormatSpec, Nominee, Reasoning, Subject
from council.domain.minutes import PerspectivesMinutes
from council.domain.models import Catalog
from council.domain.record import Record
from council.domain.roles import Role
from council.formats.perspectives.log import sections
from council.render.words import Words

VIEWPOINTS = {
    "pragmatist": "the cheapest step that solves today's problem, and what can wait",
    "skeptic": "what the proposal assumes without evidence, and how it fails",
    "long-term owner": "what living with the choice costs after two years",
}


class Spec(FormatSpec):
    purpose = "A quick call between three to five viewpoints"
    seats, fewest, most = "viewpoints", 3, 5
    rounds = "blind positions, challenges"
    phases, blind_phases = ("positions", "challenges"), ("positions",)

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        return [Nominee(name, ground=ground) for name, ground in VIEWPOINTS.items()]

    def reasoning(self, record: Record) -> Reasoning:
        minutes = record.minutes
        assert isinstance(minutes, PerspectivesMinutes)
        return Reasoning(
            drivers=minutes.agreements,
            risks=[minutes.key_risk],
            reversal_triggers=[minutes.reversal_trigger],
            open_points=[f"{each.topic} {each.why}" for each in minutes.disagreements],
        )

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, PerspectivesMinutes)
        return sections(record, record.minutes, Words(record))
