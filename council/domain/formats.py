"""The facts about each format that the card, the budget and the quorum need."""

from dataclasses import dataclass
from typing import Literal

from council.domain.request import ExpertsMode, Format


@dataclass(frozen=True)
class Shape:
    seats: Literal["roles", "viewpoints", "advisors", "models"]
    fewest: int
    most: int
    rounds: str
    """As the card says it."""
    seat_rounds: int
    chair_calls: int
    """With `seat_rounds`, a usual council's calls, for the card's estimate."""
    tools: bool = False
    finds: bool = False
    """It pools findings. They are not votes, so one seat is a quorum."""

    def has_quorum(self, present: int, roster: int) -> bool:
        return present >= 1 if self.finds else present >= 2 and present * 2 >= roster


SHAPES: dict[Format, Shape] = {
    "design": Shape("roles", 2, 16, "blind openings, cross-talk ({} at most), arbitration", 3, 4, tools=True),
    "review": Shape("models", 1, 8, "blind reviews, refutation", 2, 1, tools=True, finds=True),
    "audit": Shape("roles", 1, 16, "reading by area, refutation", 2, 2, tools=True, finds=True),
    "experts": Shape("roles", 2, 6, "", 3, 1, tools=True),
    "perspectives": Shape("viewpoints", 3, 5, "blind positions, challenges", 2, 1),
    "board": Shape("advisors", 2, 16, "questions, blind statements, debates and pre-mortem", 3, 4),
    "panel": Shape("models", 2, 8, "blind answers, anonymous ranking", 2, 1),
}

EXPERT_ROUNDS: dict[ExpertsMode, tuple[str, ...]] = {
    "debate": ("thesis", "antithesis", "final position"),
    "discuss": ("opening", "deepening"),
    "improve": ("propose", "critique", "refine"),
    "review": ("assess", "recommend"),
}

CHAIR = "chair"
