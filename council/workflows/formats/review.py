"""A diff or a plan, judged by independent providers."""

from council.domain.events import Found, Minuted
from council.domain.minutes import ReviewMinutes
from council.domain.outcome import outcome_of
from council.domain.portions import LISTED_PATHS, NO_PATCH
from council.domain.review_messages import PLAN_READING, PlanReading
from council.domain.review_minutes import Coverage
from council.workflows.clerk import Clerk
from council.workflows.examination import examine, sum_up
from council.workflows.fixing import fix
from council.workflows.meeting import Meeting


async def review(meeting: Meeting) -> None:
    minutes = ReviewMinutes()
    plan = await meeting.clerk.quickly(PLAN_READING, PlanReading(place=meeting.place, card=meeting.card))
    await examine(meeting, minutes, plan)
    if meeting.request.fix and not plan.is_plan:
        await fix(meeting, minutes, plan)
    await sum_up(meeting, minutes)


def nothing_to_review(clerk: Clerk, commit: str | None = None) -> None:
    """No model is called. A change to credential files alone is still a change that nobody has read."""
    states = [file.state for file in clerk.record.files]
    unread = [file.path for file in clerk.record.files if file.reason == NO_PATCH]
    skipped, withheld = states.count("skipped") - len(unread), states.count("withheld")
    coverage = Coverage(files=len(unread), unread_paths=unread[:LISTED_PATHS], skipped=skipped, withheld=withheld)
    outcome, reasons = outcome_of([], "P1", coverage, [])
    clerk.emit(Found(findings=[], scores=[], outcome=outcome))
    decision = (
        "There is nothing to review." if outcome == "pass" else "There is nothing to review that a model may read."
    )
    clerk.emit(Minuted(minutes=ReviewMinutes(decision=decision, commit=commit, reasons=reasons, coverage=coverage)))
