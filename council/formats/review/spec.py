"""What the frame needs to know of `review`."""

from collections.abc import Iterable, Mapping

from council.domain.card import Card
from council.domain.formats import FormatSpec, Nominee, Subject
from council.domain.minutes import ReviewMinutes
from council.domain.models import Catalog
from council.domain.record import Record
from council.domain.request import Request
from council.domain.roles import Role
from council.findings.log import sections
from council.findings.parts import part_bytes
from council.formats.review.card import settle_review
from council.formats.review.independence import PROVIDERS_WANTED, providers_label
from council.planning.nominees import hosted_providers
from council.render.words import Words


class Spec(FormatSpec):
    purpose = "A diff or a plan, judged by independent providers"
    reads, part_tokens, tools = "change", 50_000, True
    standing_question = "Is this safe to go ahead with?"
    seats, fewest, most = "models", 1, 8
    no_stand_by = "A review never passes on a stand-by model."
    chair_drafts = False
    rounds = "blind reviews, refutation"
    phases, blind_phases = ("reading", "refutation"), ("reading",)
    shown_under = {"grouping": "reading"}
    form_fields = ("intent", "out_of_scope", "change", "quick", "focus", "fail_on")

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        model, wanted = subject.request.model, 2 if subject.request.quick else PROVIDERS_WANTED
        return map(Nominee, [model] if model else hosted_providers(catalog)[:wanted])

    def settle_card(self, card: Card, subject: Subject) -> None:
        assert subject.change
        settle_review(card, subject.change, subject.request, subject.pack.checks, part_bytes(card, self))

    def attendance_label(self, card: Card, request: Request) -> str:
        return providers_label(card, request)

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, ReviewMinutes)
        return sections(record, record.minutes, Words(record), self)
