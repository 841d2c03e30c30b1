"""A review's outcome is computed. No model is asked for it, so no text can talk its way to a pass."""

from collections.abc import Sequence

from council.domain.card import Seat
from council.domain.findings import Finding, Outcome
from council.domain.minutes import ReviewMinutes
from council.domain.request import Priority
from council.domain.review_minutes import Coverage
from council.render.markdown import some


def outcome_of(
    findings: Sequence[Finding], threshold: Priority, coverage: Coverage, seats: Sequence[Seat]
) -> tuple[Outcome, list[str]]:
    """The outcome, and the facts that stand in the way of a pass."""

    def serious(state: str) -> list[str]:
        ids = [finding.id for finding in findings if finding.state == state and finding.priority <= threshold]
        return [f"{len(ids)} {state} at {threshold} or above: {some(ids, 10)}"] if ids else []

    doubts = serious("unverified") + serious("unanchored")
    doubts += [f"{seat.role} dropped out" for seat in seats if seat.state == "missing"]
    if unread := coverage.files - coverage.read:
        names = some(coverage.unread_paths, 5, unread)
        doubts.append(f"{unread:,} of {coverage.files:,} files were not read in full: {names}")
    if coverage.unlisted:
        doubts.append(f"{coverage.unlisted:,} further findings went unchecked, and are in the transcript alone")
    if coverage.withheld and not coverage.files:
        doubts.append("every changed file was withheld")
    confirmed = serious("confirmed")
    return "fail" if confirmed else "unclear" if doubts else "pass", confirmed + doubts


def standing_of(
    findings: Sequence[Finding], minutes: ReviewMinutes, seats: Sequence[Seat]
) -> tuple[Outcome, list[str]]:
    """The outcome and its reasons, with what seats left unsaid and what the user's checks said."""
    outcome, reasons = outcome_of(findings, minutes.threshold, minutes.coverage, seats)
    if minutes.threshold >= "P1" and (more := sum(report.more for report in minutes.reports)):
        outcome = "unclear" if outcome == "pass" else outcome
        reasons = [*reasons, f"seats saw {more:,} more P1s than they reported, and nobody checked those"]
    if red := [check.command for check in minutes.fix.checks if not check.passed] if minutes.fix else []:
        outcome, reasons = "fail", [*reasons, *(f"the check `{command}` failed" for command in red)]
    return outcome, reasons
