"""One round of the findings pipeline, for reviews and audits: read, pool, refute, and compute the outcome."""

from collections import Counter
from collections.abc import Sequence

from council.domain.base import Json
from council.domain.card import Seat
from council.domain.events import Found
from council.domain.findings import Finding, Score
from council.domain.minutes import ReviewMinutes
from council.domain.outcome import outcome_of
from council.domain.pooling import ranked
from council.domain.replies.review import Refutation, Report, ReviewSummary
from council.domain.review_card import CALLS_IN_A_BATCH, members_are_named, providers_label
from council.domain.review_messages import POOL, Pool, Pooled, ReadingPlan, Reported
from council.domain.review_minutes import SeatReport
from council.workflows.calls import Ask, R, Said
from council.workflows.meeting import Meeting

REFUTATIONS_IN_A_BATCH = 8


async def examine(meeting: Meeting, minutes: ReviewMinutes, plan: ReadingPlan, *, again: bool = False) -> None:
    """`again`: this council has had a round already, whose findings are the ledger."""
    record = meeting.record
    earlier, earlier_scores = (record.findings, record.scores) if again else (None, plan.scores)
    minutes.round, minutes.digest, minutes.commit = minutes.round + 1 if again else plan.round, plan.digest, plan.commit
    minutes.threshold = meeting.request.fail_on or meeting.request.only or "P1"
    meeting.minute(minutes)
    reports = await _in_batches(meeting, _readings(meeting, plan, minutes.round), CALLS_IN_A_BATCH)
    pool = Pool(
        place=meeting.place,
        plan=plan.ref,
        round=minutes.round,
        reports=[Reported(seat=said.role, portion=said.ask.material or "", answer=said.ref) for said in reports],
        lowest="P2" if minutes.format == "review" else meeting.request.only or "P1",
        earlier=earlier,
    )
    pooled = await meeting.clerk.quickly(POOL, pool)
    scores = earlier_scores + _scores(meeting, reports, minutes.round)
    minutes.coverage, minutes.reports = pooled.coverage, _seat_reports(meeting, reports, plan)
    meeting.clerk.emit(Found(findings=pooled.findings, scores=scores, outcome=None))
    meeting.minute(minutes)

    await _refute(meeting, minutes, pooled)
    findings = ranked(pooled.findings)
    outcome, minutes.reasons = outcome_of(findings, minutes.threshold, minutes.coverage, meeting.card.seats)
    if minutes.format == "review":
        minutes.label = providers_label(meeting.card, named=members_are_named(meeting.request))
    meeting.clerk.emit(Found(findings=findings, scores=scores, outcome=outcome))
    meeting.minute(minutes)


async def sum_up(meeting: Meeting, minutes: ReviewMinutes) -> None:
    """The chair adds words to a result that it cannot change."""
    record = meeting.record
    shown = {"id", "title", "priority", "path", "state", "finders", "reason"}
    given: Json = {
        "outcome": record.outcome,
        "reasons": minutes.reasons,
        "findings": [
            finding.model_dump(include=shown) | {"why": finding.why[:300]} for finding in record.findings[:40]
        ],
        "more": max(0, len(record.findings) - 40),
        "scores": [score.model_dump() for score in record.scores if score.round == minutes.round],
        "reports": [report.model_dump() for report in minutes.reports],
    }
    await meeting.conclude(
        ReviewSummary,
        lambda summary: ReviewMinutes(**minutes.model_dump() | summary.model_dump()),
        prompt="review/log",
        reading=[],
        given=given,
        effort="low",
    )


async def _in_batches(meeting: Meeting, asks: Sequence[Ask[R]], size: int) -> list[Said[R]]:
    replies: list[Said[R]] = []
    with meeting.until_the_cap():
        for number, at in enumerate(range(0, len(asks), size), 1):
            batch = [ask for ask in asks[at : at + size] if ask.role in meeting.roles]
            for ask in batch:
                ask.batch = number
            replies += await meeting.wave(batch)
    return replies


def _readings(meeting: Meeting, plan: ReadingPlan, round: int) -> list[Ask[Report]]:
    request, total = meeting.request, len(plan.portions)
    return [
        Ask(
            seat,
            "reading",
            Report,
            round=round if request.format == "review" else None,
            topic=f"part {number}" if total > 1 else "",
            material=portion.ref,
            material_tokens=portion.tokens,
            given={"part": number, "parts": total, "only": request.only, "plan": plan.is_plan},
            choices={request.format: ["yes"]},
            tools=True,
            effort="high" if request.format == "review" else "medium",
        )
        for number, portion in enumerate(plan.portions, 1)
        for seat in meeting.seats
        if portion.seat in (None, seat.role)
    ]


async def _refute(meeting: Meeting, minutes: ReviewMinutes, pooled: Pooled) -> None:
    """Every P0 and P1, P2s when they can fail the review, and earlier findings that may have been fixed."""
    lowest, load = max("P1", minutes.threshold), Counter[str]()
    doubted = {
        finding.id: finding
        for finding in pooled.findings
        if finding.id in pooled.evidence and (finding.priority <= lowest or finding.id in pooled.unrepeated)
    }
    asks = [
        Ask(
            _refuter(meeting, finding, load),
            "refutation",
            Refutation,
            round=minutes.round if minutes.format == "review" else None,
            topic=finding.id,
            prompt="review/refutation",
            material=pooled.evidence[finding.id].ref,
            material_tokens=pooled.evidence[finding.id].tokens,
            given={"format": minutes.format, "earlier": finding.id in pooled.unrepeated},
            choices={"earlier": ["yes"] * (finding.id in pooled.unrepeated and pooled.changed)},
            tools=True,
        )
        for finding in doubted.values()
    ]
    for said in await _in_batches(meeting, asks, REFUTATIONS_IN_A_BATCH):
        finding, reply = doubted[said.ask.topic], said.reply
        finding.state, finding.checked_by, finding.reason = reply.verdict, said.role, reply.why[:600]
        if reply.verdict == "refuted" and finding.id in pooled.unrepeated:
            finding.state = "fixed" if reply.fixed else "withdrawn"


def _refuter(meeting: Meeting, finding: Finding, load: Counter[str]) -> Seat:
    """Another provider where there is one, else another seat, else a finder in a fresh context."""
    vendors = {seat.role: meeting.card.models[seat.model].vendor for seat in meeting.card.seats}
    finders = {vendors.get(role) for role in finding.finders}
    seat = min(meeting.seats, key=lambda s: (vendors[s.role] in finders, s.role in finding.finders, load[s.role]))
    load[seat.role] += 1
    return seat


def _scores(meeting: Meeting, reports: list[Said[Report]], round: int) -> list[Score]:
    """A change is as good as its worst part."""

    def lowest(role: str) -> float | None:
        return min((s.reply.score for s in reports if s.role == role and s.reply.score is not None), default=None)

    members = meeting.card.seats if meeting.card.format == "review" else []
    return [Score(seat=seat.role, round=round, score=lowest(seat.role)) for seat in members]


def _seat_reports(meeting: Meeting, reports: list[Said[Report]], plan: ReadingPlan) -> list[SeatReport]:
    def report(role: str) -> SeatReport:
        own = [said.reply for said in reports if said.role == role]
        raised = sum(len(reply.findings) for reply in own)
        return SeatReport(
            seat=role,
            area=plan.areas.get(role, []),
            raised=raised,
            more=sum(max(0, reply.more) for reply in own),
            clean_reason=own[0].summary[:400] if own and not raised else "",
        )

    return [report(seat.role) for seat in meeting.card.seats]
