"""What the frame needs to know of `experts`."""

from collections.abc import Iterable, Mapping

from council.domain.card import NAMED, Card
from council.domain.errors import BadInput
from council.domain.formats import FormatSpec, Nominee, Reasoning, Subject
from council.domain.minutes import ExpertsMinutes
from council.domain.models import Catalog
from council.domain.record import Record
from council.domain.request import ExpertsMode, Request
from council.domain.roles import Role
from council.formats.experts.log import sections
from council.formats.experts.request import artifact_of, count_in, file_in, mode_in, named_roles
from council.planning.nominees import cued_then_core
from council.render.words import Words


class Spec(FormatSpec):
    purpose = "Experts debate, discuss, improve or grade something"
    tools = takes_artifact = True
    goal_question = "What should the experts work on?"
    seats, fewest, most = "roles", 2, 6
    tier, takes_any_role = "standard", True
    modes = {
        "debate": ("thesis", "antithesis", "final position"),
        "discuss": ("opening", "deepening"),
        "improve": ("propose", "critique", "refine"),
        "review": ("assess", "recommend"),
    }
    blind_phases = tuple(rounds[0] for rounds in modes.values())
    form_fields = ("mode", "count")

    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        request = subject.request
        picks = dict.fromkeys(named_roles(request.question, roles), NAMED)
        count = request.count or count_in(request.question) or max(3, len(picks))
        picks |= {name: why for name, why in cued_then_core(request, subject.pack, roles).items() if name not in picks}
        picks |= {name: "a further view" for name in roles if name not in picks}
        return [Nominee(*each) for each in picks.items()][:count]

    def drafted_roster(self, card: Card, request: Request, roles: Mapping[str, Role]) -> tuple[list[Nominee], range]:
        count = len(card.seats)
        return [Nominee(name, NAMED) for name in named_roles(request.question, roles)], range(count, count + 1)

    def mode_asked(self, request: Request) -> ExpertsMode | None:
        return request.mode or mode_in(request.question)

    def artifact_asked(self, request: Request) -> str | None:
        return file_in(request.question)

    def begin_card(self, card: Card, subject: Subject) -> None:
        request = subject.request
        card.mode = self.mode_asked(request) or "discuss"
        card.artifact = artifact_of(request, subject.pack)
        if card.mode != "improve" or card.artifact:
            return
        named = file_in(request.question)
        if request.mode or named or any(source.kind == "file" for source in subject.pack.sources):
            cause = f", and {named} is not among the files sent" if named else ""
            raise BadInput(
                f"`improve` needs one artifact{cause}. Name it with --artifact FILE, or choose another --mode."
            )
        card.mode = "discuss"  # "Improve our onboarding" is about no file

    def reasoning(self, record: Record) -> Reasoning:
        minutes = record.minutes
        assert isinstance(minutes, ExpertsMinutes)
        return Reasoning(
            drivers=minutes.agreements,
            next_steps=minutes.recommendations,
            open_points=[f"{each.topic} {each.why}" for each in minutes.disagreements],
        )

    def log_sections(self, record: Record) -> list[str]:
        assert isinstance(record.minutes, ExpertsMinutes)
        return sections(record, record.minutes, Words(record))
