"""What a board's votes add up to."""

from council.domain.votes import SEVERITY, Vote, final_ballots, tally

FEWEST_IN_A_DEBATE = 3


def board_verdict(votes: list[Vote]) -> str:
    """Support or opposition takes more than half of the board. Anything less is conditional."""
    ballots = final_ballots(votes)
    return next((stance for stance, count in tally(ballots).items() if count * 2 > len(ballots)), "CONDITIONAL")


def most_opposed(named: list[str], votes: list[Vote]) -> list[str]:
    """Those named who voted, filled up from the two ends of the blind vote."""
    ranked = [vote.seat for vote in sorted(votes, key=lambda vote: SEVERITY[vote.blind.stance])]
    chosen = [seat for seat in dict.fromkeys(named) if seat in ranked]
    ends = [seat for pair in zip(reversed(ranked), ranked, strict=True) for seat in pair]
    return list(dict.fromkeys(chosen + ends))[: max(FEWEST_IN_A_DEBATE, len(chosen))]
