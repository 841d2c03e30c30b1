"""Votes, and their tally."""

from collections import Counter
from collections.abc import Collection, Iterable

from council.domain.base import Model

SEVERITY = {"BLOCK": 2, "AGAINST": 2, "CONCERNS": 1, "CONDITIONAL": 1, "APPROVE": 0, "SUPPORT": 0}


class Ballot(Model):
    stance: str
    option: str | None = None
    words: str = ""
    """The seat's own summary of its position."""

    def __str__(self) -> str:
        return f"{self.stance} · {self.option}" if self.option else self.stance


class Vote(Model):
    seat: str
    blind: Ballot
    final: Ballot | None
    """None once the seat is missing: its silence is no vote."""
    changed_by: str = ""
    redesign: str = ""
    """How the design that the seat backs has changed, which its ballot need not show."""

    @property
    def changed(self) -> bool:
        return self.final is not None and (str(self.final) != str(self.blind) or bool(self.redesign))

    def recast(self, ballot: Ballot, evidence: str, redesign: str = "") -> bool:
        """Whether the seat changed its mind."""
        moved = str(ballot) != str(self.final) or bool(redesign)
        self.redesign = redesign or self.redesign
        self.final, self.changed_by = ballot, evidence if moved else self.changed_by
        return moved


class Dissent(Model):
    seat: str
    stance: str
    words: str


def final_ballots(votes: Iterable[Vote]) -> list[Ballot]:
    return [vote.final for vote in votes if vote.final]


def leave_out_the_missing(votes: Iterable[Vote], present: Collection[str]) -> None:
    for vote in votes:
        if vote.seat not in present:
            vote.final = None


def tally(ballots: Iterable[Ballot]) -> dict[str, int]:
    """By option where seats named one, else by stance; the largest first."""
    return dict(Counter(ballot.option or ballot.stance for ballot in ballots).most_common())


def is_unanimous(ballots: Iterable[Ballot]) -> bool:
    return len(tally(ballots)) == 1
