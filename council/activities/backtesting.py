"""Readies a backtest's cases, briefs their judge, and keeps their results."""

import asyncio
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from council.activities.conversation import stored_reply
from council.activities.dependencies import Dependencies
from council.activities.stored_answers import all_answers, stored_cost
from council.backtest import judging
from council.backtest.messages import BacktestPlan, CaseState, CaseStates, Ending, OnCase, ReviewedCase, Run, ToJudge
from council.backtest.stored import ENDING, Stored, logs_of
from council.backtest.text import report_text
from council.domain.backtest import CaseResult, CaseScore
from council.domain.cost import tokens_in
from council.domain.errors import BadInput
from council.domain.record import Record
from council.domain.request import Request
from council.findings.replies import Raised, Report
from council.intake.packing import REQUEST, masked
from council.meeting.journal import JOURNAL, Journal
from council.meeting.messages import Nothing
from council.planning.commands import within_ceiling
from council.storage.logs import RECORD
from council.storage.permits import remove_permit

SCORE = "score.json"


async def open_backtest(deps: Dependencies, run: Run) -> CaseStates:
    """A run that was terminated has not tallied its last cases, so every case without a score is looked at again."""
    stored = Stored(deps.store, run.id)
    plan = await stored.plan()
    await stored.folder.put(ENDING, Ending(id=run.id, status="running", cap=run.cap))
    within_ceiling(run.cap, deps.settings.max_budget)
    await deps.store.delete(f"stopped/{run.id}")
    cases = [case if case.score else await _tallied(deps, stored, case) for case in await stored.cases(plan)]
    return CaseStates(cases=[_standing(plan, case).model_copy(update={"reason": None}) for case in cases])


async def ready_case(deps: Dependencies, given: OnCase) -> Request:
    """The child's argument: to go on where the case stopped, or else to begin."""
    stored, folder, snapshots = Stored(deps.store, given.backtest), deps.store.council(given.case), deps.store.snapshots
    request = (await stored.plan()).requests[given.case]
    name = request.snapshot or ""
    if name not in await snapshots(given.case).dates():
        if name not in await stored.snapshots.dates():
            raise BadInput("The snapshots are gone, 30 days after the backtest stopped. Start another.")
        with TemporaryDirectory() as scratch:
            await snapshots(given.case).put(name, await stored.snapshots.as_file(name, Path(scratch, name)))
    if await folder.get(JOURNAL):
        return Request(format=request.format, resume=True, budget=given.cap)
    # A terminated run's answers are used again. Its request has another cap, and is replaced, not deleted:
    # the run may still be saving its journal, which is of no use without one.
    request = request.model_copy(update={"budget": given.cap})
    await folder.put(REQUEST, masked(request))
    return request


async def tally_case(deps: Dependencies, given: OnCase) -> CaseState:
    stored = Stored(deps.store, given.backtest)
    plan = await stored.plan()
    return _standing(plan, await _tallied(deps, stored, _case(plan, given.case), given.failure))


async def close_backtest(deps: Dependencies, ending: Ending) -> Nothing:
    stored, folder = Stored(deps.store, ending.id), logs_of(deps.settings, ending.id)
    await stored.folder.put(ENDING, ending)
    report = await stored.report()

    def save() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "report.md").write_text(f"{report_text(report)}\n", encoding="utf-8")
        (folder / "backtest.json").write_text(report.model_dump_json(indent=1), encoding="utf-8")

    with suppress(OSError):  # the store has all of it, and a client prints it from there
        await asyncio.to_thread(save)
    if ending.status == "concluded":
        await stored.snapshots.clear()
        remove_permit(deps.settings, ending.id)
    else:
        for id in (ending.id, *(case.id for case in report.cases if not case.score)):
            await deps.store.put(f"stopped/{id}", "")
    return Nothing()


async def brief_judge(deps: Dependencies, given: ReviewedCase) -> ToJudge:
    stored, id = Stored(deps.store, given.backtest), given.place.council
    if not (case := _case(await stored.plan(), id)).is_regression:
        return ToJudge()
    if not (fix := await stored.fixes.get(id)):
        raise BadInput("The later fix is no longer in the store. Start another backtest.")
    findings = judging.labelled(given.record, await _reports(deps, given.record))
    text = f"{fix.decode()}\n\n{judging.blind_list(findings)}"
    material = await deps.store.council(id).keep(text)
    return ToJudge(material=material, tokens=tokens_in(text), labels=list(findings), is_described=bool(case.defect))


async def score_case(deps: Dependencies, given: ReviewedCase) -> Nothing:
    score = judging.score(given.record, await _reports(deps, given.record), given.verdict)
    await deps.store.council(given.place.council).put(SCORE, score)
    return Nothing()


async def _reports(deps: Dependencies, record: Record) -> dict[str, list[Raised]]:
    reports: dict[str, list[Raised]] = {}
    for turn in sorted(record.turns, key=lambda turn: ([s.role for s in record.seats].index(turn.seat), turn.topic)):
        if turn.phase == "reading":
            report = await stored_reply(deps, record.id, turn.ref, Report)
            reports.setdefault(turn.seat, []).extend(report.findings)
    return reports


async def _tallied(deps: Dependencies, stored: Stored, case: CaseResult, failure: str | None = None) -> CaseResult:
    folder = deps.store.council(case.id)
    record = await deps.store.saved(case.id).load(RECORD, Record)
    journal = await folder.load(JOURNAL, Journal) or Journal()
    before = await stored.results.load(case.id, CaseResult) or case
    # The record lacks what a terminated run spent, the store lacks the calls that a halt dropped, and both expire.
    spent = journal.carried + stored_cost(await all_answers(folder), journal)
    case.spent = max(record.cost if record else spent, spent, before.spent, key=lambda cost: cost.against_cap)
    case.score, case.log_path = await folder.load(SCORE, CaseScore), record.log_path if record else None
    case.reason = None if case.score else failure or (record.reason if record else case.reason)
    await stored.results.put(case.id, case)
    return case


def _case(plan: BacktestPlan, id: str) -> CaseResult:
    return next(case for case in plan.backtest.cases if case.id == id)


def _standing(plan: BacktestPlan, case: CaseResult) -> CaseState:
    spent, reason = case.spent.against_cap, case.reason and case.reason[:500]
    return CaseState(id=case.id, is_scored=bool(case.score), spent=spent, least=plan.least[case.id], reason=reason)
