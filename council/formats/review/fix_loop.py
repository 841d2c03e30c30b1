"""The fix loop: a fixer's edits, the user's checks and a fresh round, until they agree or the rounds run out."""

from itertools import count

from council.domain.card import Seat
from council.domain.events import Found
from council.domain.findings import Finding
from council.domain.minutes import ReviewMinutes
from council.domain.review_minutes import Fix
from council.findings.batches import is_wrapped_up
from council.findings.messages import ReadingPlan
from council.findings.outcome import standing_of
from council.findings.places import apart
from council.findings.steps import examine, plan_reading
from council.formats.review.fix_limits import MOST_NEW_LINES, REACH, most_rounds
from council.formats.review.messages import (
    APPLY_EDITS,
    BRIEF_FIXER,
    RUN_CHECKS,
    Applied,
    ApplyEdits,
    BriefFixer,
    RunChecks,
)
from council.formats.review.replies import Repair
from council.meeting.calls import Ask
from council.meeting.meeting import Meeting
from council.meeting.messages import Place

FIXER = "fixer"
FINDINGS_AT_ONCE = 12
NO_TREE = "Nothing can be fixed: there is no copy of the files with this diff applied. Apply it, and review the branch."
AT_THE_CAP = "It reached the spending cap."


async def fix(meeting: Meeting, minutes: ReviewMinutes, plan: ReadingPlan) -> None:
    result = minutes.fix = Fix(digest=minutes.digest)
    result.confirmed = [place.id for place in apart(meeting.record.findings) if place.state == "confirmed"]
    stopped = AT_THE_CAP if plan.is_applied else NO_TREE
    if plan.is_applied:
        with meeting.until_the_cap():
            stopped = await FixLoop(meeting, minutes, result).run()
    result.stopped, result.agreed = stopped, not stopped
    if not all(check.passed for check in result.checks):
        record = meeting.record
        outcome, minutes.reasons = standing_of(record.findings, minutes, meeting.card.seats)
        meeting.session.emit(Found(findings=record.findings, scores=record.scores, outcome=outcome))
    meeting.minute(minutes)


class FixLoop:
    def __init__(self, meeting: Meeting, minutes: ReviewMinutes, result: Fix) -> None:
        self.meeting, self.minutes, self.result = meeting, minutes, result
        self.applied = Applied(snapshot=meeting.place.snapshot, edited=[])

    async def run(self) -> str:
        """Why it ended without agreement, or nothing."""
        meeting, record, result = self.meeting, self.meeting.record, self.result
        if record.outcome == "pass":  # nothing is fixed, but agreement takes green checks too
            await self._check()
        for rounds in count(1):
            is_green = all(check.passed for check in result.checks)
            if record.outcome == "pass" and is_green:
                break
            if is_wrapped_up(meeting):
                return AT_THE_CAP
            if rounds >= most_rounds(record.findings):
                return f"There was no agreement after {rounds} rounds."
            # A check that the patch broke is mended where the patch is.
            places = apart(record.findings)
            patched = [f for f in places if not is_green and f.id in result.findings and not f.is_open]
            wanted = ([f for f in places if f.state == "confirmed"] + patched)[:FINDINGS_AT_ONCE]
            if not wanted:
                return "No confirmed finding is left to fix" + (", and the checks fail." if not is_green else ".")
            if not (await self._edit(wanted, "") or (self.applied.refused and await self._edit(wanted, "second try"))):
                failure = meeting.failures.get(FIXER)
                return f"The fixer failed: {failure}" if failure else "The fixer made no edit that could be accepted."
            await self._check()
            await examine(meeting, self.minutes, await plan_reading(meeting), again=True)
        return ""

    async def _edit(self, findings: list[Finding], topic: str) -> bool:
        """Whether the tree has changed."""
        meeting, result, place = self.meeting, self.result, self.meeting.place
        failed = [check for check in result.checks if not check.passed]
        briefing = BriefFixer(place=place, findings=findings, failed=failed, refused=self.applied.refused)
        material = await meeting.session.run_local_activity(BRIEF_FIXER, briefing)
        ask = Ask(
            Seat(role=FIXER, model=meeting.card.chair),
            "fix",
            Repair,
            round=self.minutes.round,
            topic=topic,
            material=material.ref,
            material_tokens=material.tokens,
            given={"reach": REACH, "most": MOST_NEW_LINES, "failing": bool(failed)},
            choices={"findings": [finding.id for finding in findings]},
            tools=True,
            optional=True,
        )
        for said in await meeting.wave([ask]):
            edits = ApplyEdits(place=place, answer=said.ref, findings=findings, edited=self.applied.edited)
            applied = await meeting.session.run_local_activity(APPLY_EDITS, edits)
            result.refused = list(dict.fromkeys(result.refused + applied.refused))
            self.applied.refused = applied.refused
            if applied.findings:
                self.applied, result.patch = applied, applied.patch
                result.findings = list(dict.fromkeys(result.findings + applied.findings))
                origin = place.origin or place.snapshot
                meeting.place = Place(council=place.council, snapshot=applied.snapshot, origin=origin)
                return True
        return False

    async def _check(self) -> None:
        meeting = self.meeting
        meeting.session.begin(f"checks {self.minutes.round}")
        meeting.minute(self.minutes)
        checks = RunChecks(place=meeting.place, patch=self.applied.whole_patch)
        self.result.checks = (await meeting.session.run_activity(RUN_CHECKS, checks, "checks")).checks
