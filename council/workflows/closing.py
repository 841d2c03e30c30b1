"""Closing runs to its end: the log is written, items are filed, and their ids are added."""

from temporalio import workflow
from temporalio.exceptions import FailureError

from council.domain import names
from council.domain.events import Ended, ItemsListed
from council.domain.record import Record, Status
from council.domain.request import Request
from council.formats import SPECS
from council.meeting.items import items_of
from council.meeting.messages import DRAFT_LOG, FILE_ITEMS, SAVE, Filed, Filing, Prepared, Save, Saved
from council.meeting.session import Session, cause_of


async def close(session: Session, prepared: Prepared | None, status: Status, reason: str | None) -> None:
    """`prepared` is None for a council that was halted before it had its material."""
    session.closing = True
    session.begin("closing")
    record, ended = session.record, Ended(status=status, reason=reason, ended=session.now())
    if status != "concluded" and record.items:  # only an approved log is filed from
        session.emit(ItemsListed(items=items_of(record, SPECS[record.format], filing=False)))
    if prepared and _has_filing_to_do(record, prepared.request, status):
        await _save(session, ended, last=False)
        await _file(session, ended, prepared)
    saved = await _save(session, ended, last=True)
    if saved.problem:
        session.remark("notice", saved.problem)
    ended.log, ended.log_path = saved.log or None, saved.log_path
    session.emit(ended)
    session.publish()


async def forget(session: Session) -> None:
    """Removes what was stored for a request that is refused after all."""
    session.closing = True
    await _save(session, Ended(status="aborted"), last=True)


def backtest_of_this_run() -> str | None:
    info = workflow.info()
    return info.workflow_id.rpartition("-")[0] if info.workflow_type == names.CASE_WORKFLOW else None


def _has_filing_to_do(record: Record, request: Request, status: Status) -> bool:
    if status != "concluded":  # a pull request that waits for its review must learn that none is coming
        return status == "failed" and request.update_pr
    to_comment_on = bool(record.tracker and record.tracker_ids) and request.files_items
    return to_comment_on or request.update_pr or any(item.state == "to file" for item in record.items)


async def _file(session: Session, ended: Ended, prepared: Prepared) -> None:
    record = _as_ended(session.record, ended)
    filing = Filing(record=record, request=prepared.request, commit=prepared.commit)
    try:
        filed = await session.run_activity(FILE_ITEMS, filing, "file items")
    except FailureError as error:
        filed = Filed(
            items=items_of(record, SPECS[record.format], filing=False), problems=[f"Filing failed: {cause_of(error)}"]
        )
    session.emit(ItemsListed(items=filed.items))
    for problem in filed.problems:
        session.remark("notice", problem)


async def _save(session: Session, ended: Ended, *, last: bool) -> Saved:
    record = _as_ended(session.record, ended)
    journal = session.journal.model_copy(update={"events": session.journal.events + 2})  # a notice and the end follow
    save = Save(record=record, journal=journal, last=last, backtest=backtest_of_this_run())
    try:
        return await session.run_local_activity(SAVE, save)
    except FailureError as error:
        # The history still holds the whole record, and a client saves it from there.
        problem = f"The worker could not save the log: {cause_of(error)}"
        return (await session.run_local_activity(DRAFT_LOG, record)).model_copy(update={"problem": problem})


def _as_ended(record: Record, ended: Ended) -> Record:
    record = record.model_copy()
    ended.apply(record)
    return record
