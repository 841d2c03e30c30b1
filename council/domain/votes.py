"""Tallies. Code counts; models argue."""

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

    @property
    def changed(self) -> bool:
        return self.final is not None and str(self.final) != str(self.blind)

    def recast(self, ballot: Ballot, evidence: str) -> bool:
        """Whether the vote moved."""
        moved = str(ballot) != str(self.final)
        self.final, self.changed_by = ballot, evidence if moved else self.changed_by
        return moved


class Dissent(Model):
    seat: str
    stance: str
    words: str


def final_ballots(votes: Iterable[Vote]) -> list[Ballot]:
    return [vote.final for vote in votes if vote.final]


def tally(ballots: Iterable[Ballot]) -> dict[str, int]:
    """By option where seats named one, else by stance; the largest first."""
    return dict(Counter(ballot.option or ballot.stance for ballot in ballots).most_common())


def is_unanimous(ballots: Iterable[Ballot]) -> bool:
    return len(tally(ballots)) == 1


def against_majority(decided: Ballot, votes: list[Vote]) -> bool:
    ballots = final_ballots(votes)
    return sum(_opposes(ballot, decided) for ballot in ballots) * 2 > len(ballots)


def _opposes(ballot: Ballot, decided: Ballot) -> bool:
    if ballot.option and decided.option:
        return ballot.option != decided.option
    return (SEVERITY[ballot.stance] == 2) != (SEVERITY[decided.stance] == 2)


def strongest_dissent(decided: Ballot, votes: list[Vote], overruled: Collection[str] = ()) -> Dissent | None:
    """The seat furthest from the decision, in its own words. A seat that lost a ruling dissents too."""

    def distance(seat: str, ballot: Ballot) -> tuple[bool, bool, int]:
        opposes, gap = _opposes(ballot, decided), SEVERITY[ballot.stance] - SEVERITY[decided.stance]
        # A seat that backs the option chosen, or is merely keener on it than the chair, does not dissent.
        return opposes, seat in overruled, abs(gap) if opposes else 0 if ballot.option else max(gap, 0)

    cast = [(vote.seat, vote.final) for vote in votes if vote.final and any(distance(vote.seat, vote.final))]
    if not cast:
        return None
    seat, ballot = max(cast, key=lambda each: distance(*each))
    return Dissent(seat=seat, stance=str(ballot), words=ballot.words)


def consensus_survived(votes: list[Vote]) -> bool:
    return tally(final_ballots(votes)).keys() == tally(vote.blind for vote in votes).keys()


def board_verdict(votes: list[Vote]) -> str:
    """Support or opposition takes more than half of the board. Anything less is conditional."""
    ballots = final_ballots(votes)
    return next((stance for stance, count in tally(ballots).items() if count * 2 > len(ballots)), "CONDITIONAL")


def most_opposed(named: list[str], votes: list[Vote], fewest: int = 3) -> list[str]:
    """Those named who voted, filled up from the two ends of the blind vote."""
    ranked = [vote.seat for vote in sorted(votes, key=lambda vote: SEVERITY[vote.blind.stance])]
    chosen = [seat for seat in dict.fromkeys(named) if seat in ranked]
    ends = [seat for pair in zip(reversed(ranked), ranked, strict=True) for seat in pair]
    return list(dict.fromkeys(chosen + ends))[: max(fewest, len(chosen))]
