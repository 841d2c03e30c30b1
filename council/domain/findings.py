"""What reviews and audits find."""

from typing import Literal

from council.domain.base import Model
from council.domain.request import Priority

FindingState = Literal["confirmed", "unverified", "refuted", "unanchored", "fixed", "withdrawn", "dismissed"]
FindingType = Literal["bug", "chore", "task", "feature"]
Concern = Literal["security", "permissions", "authentication", "data-loss", "other"]
Outcome = Literal["pass", "fail", "unclear"]


class Finding(Model):
    id: str = ""
    title: str
    priority: Priority
    type: FindingType = "bug"
    concern: Concern = "other"
    path: str
    line: int | None = None
    end_line: int | None = None
    removed: bool = False
    """The quote is of lines that the change removes, and `line` is where they stood."""
    quote: str
    code: str = ""
    """The quoted lines with their neighbours, numbered."""
    why: str
    fix: str = ""
    size: Literal["small", "medium", "large"] = "small"
    finders: list[str] = []
    merged: int = 1
    """How many reports were merged into it."""
    also: list[str] = []
    """The titles of the other reports, so that a wrong merge hides nothing."""
    state: FindingState = "unverified"
    checked_by: str | None = None
    reason: str = ""
    """Why it is in its state: the refuter's words, or the user's."""
    round: int = 1
    """The round in which it was first raised."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def is_open(self) -> bool:
        return self.state in ("confirmed", "unverified", "unanchored")


class Score(Model):
    seat: str
    round: int
    score: float | None
