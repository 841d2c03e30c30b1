"""What the frame needs to know of `board`."""

from collections.abc import Iterable, Mapping

from council.domain.formats import FormatSpec, Nominee, Reasoning, Subject
from council.domain.minutes import BoardMinutes
from council.domain.models import Catalog
from council.domain.record import Record
from council.domain.roles import Role
from council.formats.board.log import sections
from council.render.words import Words


class Spec(FormatSpec):
    purpose = "A business or life decision, before twelve advisors"
    reads_project = chair_drafts = False
    seats, fewest, most = "advisors", 2, 16
    rounds = "questions, blind statements, debates and pre-mortem"
    seat_rounds, chair_calls = 3, 4
    phases, blind_phases = ("clarification", "questions", "statements", "conflicts", "debates"), ("statements",)
    shown_under = {"pre-mortem": "debates"}

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        return map(Nominee, roles)

    def round_titles(self, record: Record) -> dict[str, str]:
        conflicts = record.minutes.conflicts if isinstance(record.minutes, BoardMinutes) else []
        return {f"conflict {number}": f"Debate: {conflict.topic}" for number, conflict in enumerate(conflicts, 1)}

    def reasoning(self, record: Record) -> Reasoning:
        minutes = record.minutes
        assert isinstance(minutes, BoardMinutes)
        return Reasoning(
            drivers=minutes.consensus,
            risks=[minutes.pre_mortem.how] if minutes.pre_mortem else [],
            reversal_triggers=minutes.pre_mortem.warnings if minutes.pre_mortem else [],
            next_steps=minutes.actions,
            open_points=[f"{each.topic} {each.why}" for each in minutes.tensions],
        )

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, BoardMinutes)
        return sections(record, record.minutes, Words(record))
