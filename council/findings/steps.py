"""One round of the findings pipeline, for reviews and audits: read, pool, group, refute, and compute the outcome."""

from council.domain.base import Json
from council.domain.card import Seat
from council.domain.events import Found, Minuted
from council.domain.findings import Score
from council.domain.minutes import ReviewMinutes
from council.domain.review_minutes import SeatReport
from council.domain.unread import coverage_of_unsent
from council.findings.batches import in_batches, is_wrapped_up
from council.findings.estimates import CALLS_IN_A_BATCH
from council.findings.messages import (
    CATCH_UP,
    PLAN_READING,
    POOL,
    CatchUp,
    PlanReading,
    Pool,
    Pooled,
    ReadingPlan,
    Reported,
)
from council.findings.outcome import outcome_of, standing_of
from council.findings.parts import LISTED_PATHS
from council.findings.refuting import Refuting
from council.findings.replies import MOST_IN_A_REPORT, Causes, Report
from council.meeting.calls import Ask, Said
from council.meeting.meeting import Meeting
from council.meeting.session import Session


async def plan_reading(meeting: Meeting, areas: dict[str, list[str]] | None = None) -> ReadingPlan:
    as_released = meeting.session.journal.begun_by_release
    given = PlanReading(place=meeting.place, card=meeting.card, areas=areas or {}, as_released=as_released)
    return await meeting.session.run_local_activity(PLAN_READING, given)


async def examine(meeting: Meeting, minutes: ReviewMinutes, plan: ReadingPlan, *, again: bool = False) -> None:
    """`again`: this council has had a round already, whose findings are the ledger."""
    record, session, request = meeting.record, meeting.session, meeting.request
    earlier, earlier_scores = (record.findings, record.scores) if again else (None, plan.scores)
    minutes.round, minutes.digest, minutes.commit = minutes.round + 1 if again else plan.round, plan.digest, plan.commit
    minutes.seen = minutes.seen if again else plan.seen.model_copy(update={"terms": ""})
    minutes.threshold = request.fail_on or request.only or "P1"
    minutes.quick = request.quick and _of_a_change(meeting)
    _minute(meeting, minutes)

    readers = meeting.seats[:1] if minutes.quick else meeting.card.seats
    reports = await _read(meeting, plan, readers, minutes.round)
    pool = Pool(
        place=meeting.place,
        plan=plan.ref,
        round=minutes.round,
        reports=[Reported(seat=said.role, part=said.ask.material or "", answer=said.ref) for said in reports],
        lowest="P2" if _of_a_change(meeting) else request.only or "P1",
        earlier=earlier,
        groups=None if session.journal.begun_by_release else [],
    )
    pooled = await _grouped(meeting, pool, await session.run_local_activity(POOL, pool))
    scores = earlier_scores + (_scores(reports, plan, readers, minutes.round) if _of_a_change(meeting) else [])
    minutes.coverage = pooled.coverage.model_copy(update={"read_earlier": plan.unchanged})
    minutes.reports = [_report_of(meeting, seat.role, reports, plan) for seat in readers if plan.parts or plan.areas]
    if not again and _left_nothing_out(minutes, len(reports), len(readers) * len(plan.parts)):
        minutes.seen = plan.seen
    session.emit(Found(findings=pooled.findings, scores=scores, outcome=None))
    meeting.minute(minutes)

    findings = await Refuting(meeting, minutes, plan, pooled).run()
    if _of_a_change(meeting) and record.project and not (again or session.journal.begun_by_release):
        caught_up = await session.run_local_activity(CATCH_UP, CatchUp(place=meeting.place, findings=findings))
        findings = caught_up.findings or findings
    # The fix loop weighs its checks itself, until it ends.
    outcome, minutes.reasons = standing_of(findings, minutes.model_copy(update={"fix": None}), meeting.card.seats)
    session.emit(Found(findings=findings, scores=scores, outcome=outcome))
    _minute(meeting, minutes)


def _of_a_change(meeting: Meeting) -> bool:
    """A change has rounds and scores, and every reader reads all of it. A tree is divided among the seats."""
    return meeting.spec.reads == "change"


def _minute(meeting: Meeting, minutes: ReviewMinutes) -> None:
    minutes.label = meeting.spec.attendance_label(meeting.card, meeting.request)
    meeting.minute(minutes)


def _left_nothing_out(minutes: ReviewMinutes, answered: int, asked: int) -> bool:
    """Only such a round spares the next one any reading."""
    return answered == asked and not minutes.coverage.unlisted and not any(each.more for each in minutes.reports)


async def _read(meeting: Meeting, plan: ReadingPlan, readers: list[Seat], round: int) -> list[Said[Report]]:
    waiting, reports = _readings(meeting, plan, readers, round), list[Said[Report]]()

    def next_batch() -> list[Ask[Report]]:
        present = [ask for ask in waiting if ask.role in meeting.roles]
        waiting[:] = present[CALLS_IN_A_BATCH:]
        return present[:CALLS_IN_A_BATCH]

    await in_batches(meeting, next_batch, reports.append)
    return reports


def _readings(meeting: Meeting, plan: ReadingPlan, readers: list[Seat], round: int) -> list[Ask[Report]]:
    request, total = meeting.request, len(plan.parts)
    only = None if _of_a_change(meeting) else request.only
    facts: Json = {"only": only, "plan": plan.is_plan, "applied": plan.is_applied, "unchanged": plan.unchanged}
    return [
        Ask(
            seat,
            "reading",
            Report,
            round=round if _of_a_change(meeting) else None,
            topic=f"part {number}" if total > 1 else "",
            material=part.ref,
            material_tokens=part.tokens,
            given={"part": number, "parts": total} | facts,
            choices={request.format: ["yes"], "findings": ["yes"]},
            tools=True,
            effort="high" if _of_a_change(meeting) else "medium",
        )
        for number, part in enumerate(plan.parts, 1)
        for seat in readers
        if part.seat in (None, seat.role)
    ]


async def _grouped(meeting: Meeting, pool: Pool, pooled: Pooled) -> Pooled:
    """The chair says which of the remaining findings are one fault. If it cannot, they stay apart."""
    if not pooled.to_group or is_wrapped_up(meeting):
        return pooled
    ask = Ask(
        None,
        "grouping",
        Causes,
        round=pool.round if _of_a_change(meeting) else None,
        material=pooled.to_group.part.ref,
        material_tokens=pooled.to_group.part.tokens,
        choices={"ids": pooled.to_group.ids},
        effort="low",
        optional=True,
    )
    with meeting.until_the_cap():
        for said in await meeting.wave([ask]):
            if groups := [cause.ids for cause in said.reply.groups if len(cause.ids) > 1]:
                return await meeting.session.run_local_activity(POOL, pool.model_copy(update={"groups": groups}))
    return pooled


def _scores(reports: list[Said[Report]], plan: ReadingPlan, readers: list[Seat], round: int) -> list[Score]:
    """A change is as good as its worst part, so a member that missed a part has no score."""

    def lowest(role: str) -> float | None:
        if not plan.parts:  # nothing has changed since its last score
            return next((each.score for each in reversed(plan.scores) if each.seat == role), None)
        own = [said.reply.score for said in reports if said.role == role]
        return min((score for score in own if score is not None), default=None) if len(own) == len(plan.parts) else None

    return [Score(seat=seat.role, round=round, score=lowest(seat.role)) for seat in readers]


def _report_of(meeting: Meeting, role: str, reports: list[Said[Report]], plan: ReadingPlan) -> SeatReport:
    own = [said.reply for said in reports if said.role == role]
    raised = sum(len(reply.findings) for reply in own)
    if _of_a_change(meeting):  # a report that is full of P0s and P1s may have been cut short
        more = sum(sum(each.priority <= "P1" for each in reply.findings) >= MOST_IN_A_REPORT for reply in own)
    else:
        more = sum(reply.unreported() for reply in own)
        raised -= more - sum(max(0, reply.more) for reply in own)
    clean_reason = own[0].summary[:400] if own and not raised else ""
    area = plan.area_read(role, [said.ask.material for said in reports])
    return SeatReport(seat=role, area=area, raised=raised, more=more, clean_reason=clean_reason)


def nothing_to_review(session: Session, commit: str | None = None) -> None:
    """No model is called. A change to credential files alone is still a change that nobody has read."""
    coverage = coverage_of_unsent(session.record.files)
    coverage.unread_paths = coverage.unread_paths[:LISTED_PATHS]
    outcome, reasons = outcome_of([], "P1", coverage, [])
    session.emit(Found(findings=[], scores=[], outcome=outcome))
    decision = (
        "There is nothing to review." if outcome == "pass" else "There is nothing to review that a model may read."
    )
    session.emit(Minuted(minutes=ReviewMinutes(decision=decision, commit=commit, reasons=reasons, coverage=coverage)))
