"""What the frame needs to know of `audit`."""

from collections.abc import Iterable, Mapping

from council.domain.card import Card
from council.domain.errors import BadInput
from council.domain.formats import FormatSpec, Nominee, Subject
from council.domain.minutes import ReviewMinutes
from council.domain.models import Catalog
from council.domain.record import Item, Record
from council.domain.replies.base import paragraphs
from council.domain.roles import Role
from council.findings.log import sections
from council.findings.parts import part_bytes
from council.formats.audit.card import settle_audit
from council.planning.nominees import CORE
from council.render.items import item_key, item_source
from council.render.words import Words

ROLES = ("security-engineer", "principal-engineer", "platform-engineer", "performance-engineer", "test-engineer")


class Spec(FormatSpec):
    purpose = "The worst problems in the code that you upload"
    reads, part_tokens, tools = "tree", 30_000, True
    standing_question = "What are the worst problems in this code?"
    seats, fewest, most = "roles", 1, 16
    takes_project_seats = True
    no_stand_by = "An audit never passes on a stand-by model."
    rounds, chair_calls = "reading by area, refutation", 2
    phases, blind_phases = ("areas", "reading", "refutation"), ("reading",)
    shown_under = {"grouping": "reading"}
    form_fields = ("focus", "fail_on")

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        return [Nominee(name, CORE) for name in ROLES]

    def begin_card(self, card: Card, subject: Subject) -> None:
        only, fail_on = subject.request.only, subject.request.fail_on
        if only and fail_on and fail_on > only:
            raise BadInput(
                f"An audit that looks only for {only} cannot say that there is no {fail_on}. "
                f"Use --fail-on {only}, or start an audit without --only."
            )

    def settle_card(self, card: Card, subject: Subject) -> None:
        settle_audit(card, subject.unread_bytes, part_bytes(card, self))

    def tracker_items(self, record: Record) -> Iterable[Item]:
        for finding in (finding for finding in record.findings if finding.state == "confirmed"):
            fix = (f"Fix ({finding.size})", finding.fix)
            places = ", ".join(f"{each.place} ({each.id})" for each in finding.places if each.is_open)
            yield Item(
                key=item_key(record, finding.group or finding.id),
                other_keys=[item_key(record, id) for id in finding.ids if finding.group not in ("", id)],
                origin="finding",
                finding=finding.id,
                title=finding.title,
                body=paragraphs(places, finding.why, fix, item_source(record)),
                type=finding.type,
                priority=int(finding.priority[1]),
            )

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, ReviewMinutes)
        return sections(record, record.minutes, Words(record), self)
