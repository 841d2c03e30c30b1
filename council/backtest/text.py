"""A backtest's card and its report, in Markdown."""

from itertools import accumulate, count

from council.backtest.intervals import sign_test
from council.backtest.scoring import COUNCIL
from council.domain.backtest import Backtest, CaseResult, Difference, Mean, Rate
from council.domain.cost import UNPRICED_TOKENS_PER_DOLLAR, dollars
from council.domain.shortening import clipped
from council.render.markdown import bullets, joined, line, some, table

LISTED_CASES = 40
_CASES = {"caught": "regression", "blocked": "regression", "clean_blocked": "clean change"}


def card_text(backtest: Backtest) -> str:
    cases, estimate = backtest.cases, backtest.estimate
    fitting = sum(total <= backtest.cap for total in accumulate(case.estimate.against_cap for case in cases))
    facts = [
        f"Members: {', '.join(backtest.members)}. Judge: {backtest.judge}.",
        f"A finding blocks at {backtest.threshold} or above.",
        f"Estimate: {estimate}, in about {estimate.calls:,} calls. Cap: {dollars(backtest.cap)} for all of it.",
        *[f"The cap pays for about {fitting} of the {len(cases)} cases. It then stops, and can be resumed."]
        * (fitting < len(cases)),
        "The providers get each commit and the repository as it then stood. The judge also gets the later fix.",
        "Nothing is written to a ledger, a tracker or a pull request.",
        *backtest.notices,
    ]
    rows = [(case.commit[:10], _kind(case), _subject(case)) for case in cases[:LISTED_CASES]]
    more = f"And {len(cases) - LISTED_CASES} more, which `--json` lists." * (len(cases) > LISTED_CASES)
    return joined(f"# Backtest of {_sample(cases)}", table(("Commit", "Case", "Subject"), rows), more, bullets(facts))


def report_text(backtest: Backtest) -> str:
    counted = [case for case in backtest.cases if case.counts]
    rows = [
        (row.name, *map(_rate, (row.caught, row.blocked, row.clean_blocked)), _mean(row.dollars_a_change))
        for row in backtest.rows
    ]
    return joined(
        f"# Backtest {backtest.id}",
        _unfinished_notice(backtest),
        f"It counts {_sample(counted)}. It spent {backtest.spent} of a cap of {dollars(backtest.cap)}.",
        table(("Reviewer", "Caught", "Blocked", "Clean changes blocked", "Cost a change"), rows) if rows else None,
        _conclusion(backtest) if rows else None,
        bullets(_how_to_read(backtest)) if rows else None,
        "## Cases",
        table(("Commit", "Subject", "Result"), [(c.commit[:10], _subject(c), result_of(c)) for c in backtest.cases]),
        bullets(backtest.notices),
    )


def result_of(case: CaseResult) -> str:
    if not (score := case.score):
        return f"not counted: {case.reason[:300]}" if case.reason else "not counted: it has not run to its end"
    if not score.judgment:
        return "clean: passed" if score.outcome == "pass" else f"clean: blocked ({score.outcome})"
    if not score.judgment.has_defect:
        return "not counted: the judge sees no defect in the later commit"
    finders = [member for member, reading in score.members.items() if reading.caught]
    result = "blocked" if score.council.blocked else "caught, not blocked" if score.council.caught else "missed"
    return f"regression: {result}" + f"; raised by {some(finders)}" * bool(finders)


def _unfinished_notice(backtest: Backtest) -> str | None:
    unfinished = sum(case.score is None for case in backtest.cases)
    if not unfinished:
        return None
    state = f"**Unfinished ({backtest.status}).** {unfinished} of {len(backtest.cases)} cases have no result."
    how = f"`council backtest --resume {backtest.id}` goes on with them, from the answers that are stored."
    return f"{state} {line(backtest.reason or '')} {how * (backtest.status != 'running')}".strip()


def _conclusion(backtest: Backtest) -> str:
    if clear := [each for each in backtest.differences if each.is_clear]:
        return joined("**Beyond chance:**", bullets(map(_difference, clear)), "Any other gap is too small to tell.")
    widest = max(backtest.differences, key=lambda each: abs(each.council_only - each.other_only))
    needed = next(n for n in count(1) if (len(backtest.rows) - 1) * sign_test(n, 0) < 0.05)
    seen = f"The widest gap: {_difference(widest)}" if widest.council_only != widest.other_only else "There is no gap."
    return (
        "**The sample is too small to tell** whether the council differs from any part of it. "
        f"{line(seen)} It takes at least {needed} cases that all go one way to rule out chance."
    )


def _difference(each: Difference) -> str:
    (fewer, behind), (more, ahead) = sorted([(each.council_only, COUNCIL), (each.other_only, each.against)])
    verb, cases = ("caught" if each.measure == "caught" else "blocked"), _CASES[each.measure] + "s" * (more != 1)
    return f"{ahead} {verb} {more} {cases} that {behind} did not, against {fewer} the other way."


def _how_to_read(backtest: Backtest) -> list[str]:
    rate = dollars(1e6 / UNPRICED_TOKENS_PER_DOLLAR)
    return [
        "In brackets are 95% intervals.",
        f"Caught: a finding describes the defect, as judged by {backtest.judge}, blind to who raised it. "
        f"Blocked: that finding is {backtest.threshold} or above.",
        "A member or a pair is scored on what it raised, with no refuter, and costs its reading alone. "
        "The council is scored on what stood at the end, and costs all but the judge.",
        "A clean change is one that no later commit names, so a finding that blocks it may be right. "
        "Models may have seen a public repository's fixes.",
        *[f"Tokens with no known price are counted at {rate} a million."] * bool(backtest.spent.unpriced_tokens),
    ]


def _sample(cases: list[CaseResult]) -> str:
    bad = sum(case.is_regression for case in cases)
    clean = len(cases) - bad
    return f"{bad} regression{'s' * (bad != 1)} and {clean} clean change{'s' * (clean != 1)}"


def _subject(case: CaseResult) -> str:
    return clipped(case.subject, 60)


def _kind(case: CaseResult) -> str:
    return f"fixed by {case.fixes[0][:10]}" if case.fixes else "regression" if case.defect else "clean"


def _rate(rate: Rate) -> str:
    return f"{rate.count} of {rate.of} ({rate.low:.0%} to {rate.high:.0%})" if rate.of else "no case"


def _mean(cost: Mean) -> str:
    interval = "" if cost.low is None or cost.high is None else f" ({dollars(cost.low)} to {dollars(cost.high)})"
    return dollars(cost.mean) + interval
