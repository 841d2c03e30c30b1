"""What reviews and audits find."""

from datetime import datetime
from typing import Literal, Self

from council.domain.base import Model
from council.domain.replies.base import Confidence
from council.domain.request import Priority

FindingState = Literal["confirmed", "unverified", "refuted", "unanchored", "fixed", "withdrawn", "dismissed"]
FindingType = Literal["bug", "chore", "task", "feature"]
Concern = Literal["security", "permissions", "authentication", "data-loss", "other"]
Outcome = Literal["pass", "fail", "unclear"]


class DismissalNote(Model):
    """One person's decision that a finding does not count."""

    id: str
    by: str | None = None
    at: datetime | None = None
    why: str = ""
    change: str | None = None
    """The one change that it covers. None: the whole project."""
    shared: bool = False
    """It is in the repository's `.council/dismissed.toml`."""
    undone_by: str | None = None
    undone_at: datetime | None = None


class Verdict(Model):
    state: FindingState
    reason: str = ""


class Quoted(Model):
    quote: str
    line: int | None = None
    removed: bool = False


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
    formerly: list[Quoted] = []
    """What it quoted in earlier rounds, the latest first. A failed fix may be undone, or never applied."""
    why: str
    fix: str = ""
    replacement: str | None = None
    """The text that takes the place of the whole lines `line` to `end_line`, where that is all of the fix."""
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
    confidence: Confidence | None = None
    """How sure its surest finder is."""
    unanimous: bool = False
    """It is confirmed because every member raised it, and no refuter was asked."""
    absorbed: list["Finding"] = []
    """The other places of the same fault, each with its own id and state."""
    group: str = ""
    """The id of the fault's first place, where it has several. It stays when that place is fixed."""
    dismissals: list[DismissalNote] = []
    """Those in force, oldest first."""
    before_dismissal: Verdict | None = None

    @property
    def places(self) -> list["Finding"]:
        return [self, *self.absorbed]

    @property
    def ids(self) -> list[str]:
        return [place.id for place in self.places]

    def dismissed(self, dismissals: list[DismissalNote], reason: str = "") -> Self:
        before = self.before_dismissal or Verdict(state=self.state, reason=self.reason)
        why = next((each.why for each in reversed(dismissals) if each.why), reason)
        update = {"state": "dismissed", "reason": why, "dismissals": dismissals, "before_dismissal": before}
        return self.model_copy(update=update)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def is_standing(self) -> bool:
        """It was found in the code, and nothing has settled it."""
        return self.state in ("confirmed", "unverified")

    @property
    def is_open(self) -> bool:
        return self.is_standing or self.state == "unanchored"


class Score(Model):
    seat: str
    round: int
    score: float | None
