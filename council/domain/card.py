"""The plan card: all that the user approves before any seat is called."""

from typing import Literal

from council.domain.base import Model
from council.domain.cost import Cost
from council.domain.models import ModelInfo, Tier
from council.domain.pack import FileState
from council.domain.request import ExpertsMode, Format

NAMED = "you named it"
"""The `why` of a seat that the user asked for."""


class Seat(Model):
    role: str
    model: str
    state: Literal["ready", "missing"] = "ready"
    reason: str | None = None
    """Why it is missing."""
    title: str = ""
    ground: str = ""
    """What it looks after. For a viewpoint, this is all that it is told of itself."""
    why: str = ""
    """Why it is on the roster."""
    tier: Tier = "standard"


class Omission(Model):
    name: str
    why: str


class Estimate(Model):
    whole: Cost = Cost()
    first_round: float = 0.0
    """The least cap that pays for the first round and the log."""
    minutes: int = 0


class Card(Model):
    format: Format
    mode: ExpertsMode | None = None
    question: str
    options: list[str] = []
    non_goals: list[str] = []
    settled_when: str = ""
    seats: list[Seat]
    chair: str
    left_off: list[Omission] = []
    """Roles that might have been expected, and why they are out."""
    cap: float
    language: str | None = None
    artifact: str | None = None
    wrong_tool: str = ""
    lessons: list[str] = []
    """Remembered lessons that overrode a default."""
    by_rules: str | None = None
    """Why the chair did not draft it."""
    reworded: bool = False
    """The user replaced the question."""

    # What follows from the above and the snapshot, worked out again after each edit.
    models: dict[str, ModelInfo] = {}
    brief_tokens: int = 0
    left_out: list[str] = []
    """Sources that do not fit the smallest context on the roster."""
    files: list[FileState] = []
    tools: bool = False
    estimate: Estimate = Estimate()
    notices: list[str] = []
    text: str = ""

    @property
    def model_names(self) -> list[str]:
        return list(dict.fromkeys([*(seat.model for seat in self.seats), self.chair]))

    @property
    def sees_images(self) -> bool:
        """Whether any of its models does."""
        return any(self.models[name].sees_images for name in self.model_names if name in self.models)

    @property
    def tiny(self) -> bool:
        return any(self.models[name].tiny for name in self.model_names if name in self.models)

    @property
    def cross_talk_rounds(self) -> int:
        """The most in a design council. A tiny model would take minutes to repeat itself."""
        return 1 if self.tiny else 3

    def replace_model(self, old: str, new: str) -> None:
        for seat in self.seats:
            seat.model = new if seat.model == old else seat.model
        self.chair = new if self.chair == old else self.chair
