"""A diff or a plan, judged by independent providers."""

from council.domain.events import Found, Minuted
from council.domain.minutes import ReviewMinutes
from council.domain.outcome import outcome_of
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
        await fix(meeting, minutes)
    await sum_up(meeting, minutes)


def nothing_to_review(clerk: Clerk) -> None:
    """No model is called. A change to credential files alone is still a change that nobody has read."""
    states = [file.state for file in clerk.record.files]
    coverage = Coverage(skipped=states.count("skipped"), withheld=states.count("withheld"))
    outcome, reasons = outcome_of([], "P1", coverage, [])
    clerk.emit(Found(findings=[], scores=[], outcome=outcome))
    clerk.emit(
        Minuted(minutes=ReviewMinutes(decision="There is nothing to review.", reasons=reasons, coverage=coverage))
    )
