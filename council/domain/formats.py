"""What the frame needs to know of a format. Each format's folder has one `FormatSpec`, and nothing asks its name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from council.domain.card import Card
from council.domain.change import Change
from council.domain.models import Catalog, Tier
from council.domain.pack import Pack
from council.domain.record import Item, Record
from council.domain.request import ExpertsMode, Request
from council.domain.roles import Role

CHAIR = "chair"


class Nominee(NamedTuple):
    name: str
    """A role, or a model where the seats are models."""
    why: str = ""
    ground: str = ""


@dataclass(frozen=True)
class Subject:
    """What a council is asked, and what it has to read."""

    request: Request
    pack: Pack
    change: Change | None = None
    unread_bytes: int = 0
    """Of the tree, for a format that reads one."""


@dataclass(frozen=True)
class Reasoning:
    """A decision's reasoning, in the terms of a decision record. Each format's spec says what it has of these."""

    chosen: str | None = None
    """The option, where there were some."""
    because: str = ""
    detail: str = ""
    """Markdown that belongs with the decision."""
    options: Sequence[tuple[str, str]] = ()
    """Each one's name, and what it is."""
    drivers: Sequence[str] = ()
    risks: Sequence[str] = ()
    next_steps: Sequence[str] = ()
    checks: Sequence[str] = ()
    """What shows that it was carried out."""
    assumptions: Sequence[str] = ()
    reversal_triggers: Sequence[str] = ()
    open_points: Sequence[str] = ()


class FormatSpec(ABC):
    """A format sets the facts that differ from these defaults, and overrides the rules that it needs."""

    purpose: str
    """One line, for whoever chooses a format."""

    # What it reads
    reads: Literal["question", "change", "tree"] = "question"
    """A change or a tree is read in parts, for findings."""
    part_tokens = 0
    """The most in one such part."""
    reads_project = True
    """The project's rules, history and memory go into its brief."""
    tools = False
    """Its seats may read the repository."""
    checks_citations = False
    """The `path:line` citations of its seats are checked even when they had no tools."""
    takes_artifact = False
    standing_question = ""
    """Asked in every brief, after the user's words."""
    goal_question = ""
    """Asked of the user when the request names no goal."""

    # Who sits
    seats: Literal["roles", "viewpoints", "advisors", "models"]
    fewest: int
    most: int
    tier: Tier | None = None
    """Of every seat, in place of its role's own."""
    takes_project_seats = False
    """The roster in the project's settings applies."""
    takes_any_role = False
    """Skills may sit, and opt-in roles count like the others."""
    no_stand_by = ""
    """Why it must not fall back on a local model, if so."""

    # The card
    chair_drafts = True
    """Otherwise nothing on the card is the chair's to choose."""
    finds_options = False
    """The chair's draft may name options that the request does not."""
    modes: Mapping[ExpertsMode, tuple[str, ...]] = {}
    """For a format that has modes, the rounds of each."""
    rounds = ""
    """As the card says them."""
    seat_rounds = 2
    chair_calls = 1
    """With `seat_rounds`, a usual council's calls, for the estimate."""

    # The page
    phases: tuple[str, ...] = ()
    blind_phases: tuple[str, ...] = ()
    shown_under: Mapping[str, str] = {}
    """Phases that are shown as a part of another."""
    form_fields: tuple[str, ...] = ()
    """The request's text fields that its own `form.html` sends."""

    @property
    def has_findings(self) -> bool:
        return self.reads != "question"

    def has_quorum(self, present: int, roster: int) -> bool:
        """Findings are not votes, so one seat is a quorum for them."""
        return present >= 1 if self.has_findings else present >= 2 and present * 2 >= roster

    @abstractmethod
    def roster(self, subject: Subject, roles: Mapping[str, Role], catalog: Catalog) -> Iterable[Nominee]:
        """By rules alone, when the user names none."""

    def drafted_roster(self, card: Card, request: Request, roles: Mapping[str, Role]) -> tuple[list[Nominee], range]:
        """Who sits before the chair's picks, and the sizes that the roster may then have."""
        return [], range(self.fewest, self.most + 1)

    def mode_asked(self, request: Request) -> ExpertsMode | None:
        """The chair chooses a mode only where this gives none."""
        return None

    def artifact_asked(self, request: Request) -> str | None:
        """The name of the file that the question asks the seats to work on."""
        return None

    def begin_card(self, card: Card, subject: Subject) -> None:  # noqa: B027 (most formats add nothing)
        """Adds what the format's first card has beyond the others."""

    def settle_card(self, card: Card, subject: Subject) -> None:  # noqa: B027 (most formats add nothing)
        """Corrects the estimate and adds notices, after every edit."""

    def rounds_text(self, card: Card) -> str:
        return ", ".join(self.modes[card.mode]) if card.mode else self.rounds

    def attendance_label(self, card: Card, request: Request) -> str:
        """Who took part, where a count of seats does not say it."""
        return ""

    @abstractmethod
    def log_sections(self, record: Record) -> list[str]:
        """Markdown, from the record's minutes. Without any, the log shows the question and the roster."""

    def reasoning(self, record: Record) -> Reasoning:
        """For a decision record, beyond the question, the decision and the vote."""
        return Reasoning()

    def tracker_items(self, record: Record) -> Iterable[Item]:
        return ()

    def round_titles(self, record: Record) -> dict[str, str]:
        """By topic, for turns that the page shows as a round of their own."""
        return {}
