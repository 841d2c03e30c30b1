"""From scored cases to a row for each member, each pair and the council, and the differences between them."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal

from council.backtest.intervals import mean, rate, sign_test
from council.domain.backtest import Backtest, CaseScore, Difference, Reading, Row
from council.domain.cost import Cost

COUNCIL = "the council"
Measure = Literal["caught", "blocked", "clean_blocked"]
MEASURES: tuple[Measure, ...] = ("caught", "blocked", "clean_blocked")


def with_rows(backtest: Backtest) -> Backtest:
    scores = [case.score for case in backtest.cases if case.score and case.counts]
    members = list(dict.fromkeys(member for score in scores for member in score.members))
    parts = [[*group] for size in (1, 2) for group in combinations(members, size)]
    differences = [_difference(scores, part, measure, len(parts)) for part in parts for measure in MEASURES]
    rows = [_row(scores, part) for part in parts] + [_row(scores, [])] if scores else []
    if rows:
        rows[-1].members = members
    is_small = not any(each.is_clear for each in differences)
    return backtest.model_copy(update={"rows": rows, "differences": differences, "too_small_to_tell": is_small})


def _readings(scores: list[CaseScore], part: list[str]) -> Iterator[tuple[CaseScore, Reading]]:
    """No `part` stands for the council. A pair has what either of its members raised."""
    for score in scores:
        if not part:
            yield score, score.council
        elif score.members.keys() >= {*part}:
            own = [score.members[member] for member in part]
            caught, blocked = any(each.caught for each in own), any(each.blocked for each in own)
            yield score, Reading(caught=caught, blocked=blocked, cost=sum((each.cost for each in own), Cost()))


def _outcomes(scores: list[CaseScore], part: list[str], measure: Measure) -> list[tuple[bool, bool]]:
    """The part's and the council's, on each case to which the measure applies."""
    field = measure.removeprefix("clean_")
    return [
        (getattr(reading, field), getattr(score.council, field))
        for score, reading in _readings(scores, part)
        if (score.judgment is None) == (measure == "clean_blocked")
    ]


def _row(scores: list[CaseScore], part: list[str]) -> Row:
    costs = [reading.cost for _, reading in _readings(scores, part)]
    caught, blocked, clean = (rate([own for own, _ in _outcomes(scores, part, measure)]) for measure in MEASURES)
    return Row(
        name=" + ".join(part) or COUNCIL,
        kind="pair" if len(part) == 2 else "member" if part else "council",
        members=part,
        caught=caught,
        blocked=blocked,
        clean_blocked=clean,
        cost=sum(costs, Cost()),
        dollars_a_change=mean([cost.against_cap for cost in costs]),
    )


def _difference(scores: list[CaseScore], part: list[str], measure: Measure, rows: int) -> Difference:
    """Among many rows, one would differ by luck. So the chance is multiplied by their number (Bonferroni)."""
    outcomes = _outcomes(scores, part, measure)
    council_only, other_only = outcomes.count((False, True)), outcomes.count((True, False))
    p = round(min(1.0, rows * sign_test(council_only, other_only)), 6)
    return Difference(against=" + ".join(part), measure=measure, council_only=council_only, other_only=other_only, p=p)
