"""What the frame needs to know of `panel`."""

from collections.abc import Iterable, Mapping

from council.domain.card import Card
from council.domain.formats import FormatSpec, Nominee, Reasoning, Subject
from council.domain.minutes import PanelMinutes
from council.domain.models import Catalog
from council.domain.record import Record
from council.domain.roles import Role
from council.formats.panel.log import sections
from council.formats.panel.replies import FEWEST_RANKED
from council.planning.nominees import hosted_providers
from council.render.words import Words


class Spec(FormatSpec):
    purpose = "Any question, put to several models that rank each other"
    reads_project = chair_drafts = False
    seats, fewest, most = "models", 2, 8
    no_stand_by = "A panel needs at least two models."
    rounds = "blind answers, anonymous ranking"
    phases, blind_phases = ("answers", "ranking"), ("answers",)

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        if subject.request.model:
            return [Nominee(subject.request.model)] * 3
        providers = hosted_providers(catalog)
        models = [catalog.resolve(name, "deep") for name in providers][: self.most]
        at_hand = list(dict.fromkeys([*models, *(catalog.resolve(name, "standard") for name in providers)]))
        chosen = at_hand[: max(len(models), FEWEST_RANKED)]
        return map(Nominee, chosen if len(chosen) > 1 else chosen * 2)

    def settle_card(self, card: Card, subject: Subject) -> None:
        if len(card.seats) < FEWEST_RANKED:
            card.notices.append("Two models cannot rank each other. For a peer ranking, add a third.")

    def reasoning(self, record: Record) -> Reasoning:
        minutes = record.minutes
        assert isinstance(minutes, PanelMinutes)
        return Reasoning(detail=minutes.answer, open_points=minutes.contradictions)

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, PanelMinutes)
        return sections(record, record.minutes, Words(record))
