"""The worst problems in a codebase: an area for each seat, read in parts, with no cross-talk."""

from council.domain.minutes import ReviewMinutes
from council.domain.replies.review import Areas
from council.domain.review_messages import PLAN_READING, PlanReading
from council.workflows.examination import examine, sum_up
from council.workflows.meeting import Meeting


async def audit(meeting: Meeting) -> None:
    minutes = ReviewMinutes(format="audit")
    areas: dict[str, list[str]] = {role: [] for role in meeting.roles}
    if len(areas) > 1:
        with meeting.until_the_cap():
            given = {"seats": {seat.role: seat.ground for seat in meeting.seats}, "paths": meeting.request.paths}
            division = await meeting.chair("areas", Areas, given=given, choices={"peers": meeting.roles}, effort="low")
            areas |= {area.role: area.paths for area in division.areas if area.role in areas}
    plan = await meeting.clerk.quickly(PLAN_READING, PlanReading(place=meeting.place, card=meeting.card, areas=areas))
    await examine(meeting, minutes, plan)
    await sum_up(meeting, minutes)
