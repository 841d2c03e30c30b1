"""Closing runs to its end: the log is written, items are filed, and their ids are added."""

from temporalio import workflow
from temporalio.exceptions import FailureError

from council.domain.events import Ended, ItemsListed
from council.domain.items import items_of
from council.domain.messages import DRAFT_LOG, FILE_ITEMS, SAVE, Filed, Filing, Prepared, Save, Saved
from council.domain.record import Record, Status
from council.domain.request import Request
from council.workflows.clerk import Clerk, cause_of


async def close(clerk: Clerk, prepared: Prepared, status: Status, reason: str | None) -> None:
    clerk.closing = True
    clerk.begin("closing")
    record, ended = clerk.record, Ended(status=status, reason=reason, ended=workflow.now())
    if status != "concluded" and record.items:  # only an approved log is filed from
        clerk.emit(ItemsListed(items=items_of(record, filing=False)))
    has_errands = _has_errands(record, prepared.request, status)
    saved = await _save(clerk, ended, last=not has_errands)
    if has_errands:
        await _file(clerk, ended, prepared)
        saved = await _save(clerk, ended, last=True)
    if saved.problem:
        clerk.remark("notice", saved.problem)
    ended.log, ended.log_path = saved.log or None, saved.log_path
    clerk.emit(ended)
    clerk.publish()


async def forget(clerk: Clerk) -> None:
    """Removes what was stored for a request that is refused after all."""
    clerk.closing = True
    await _save(clerk, Ended(status="aborted"), last=True)


def _has_errands(record: Record, request: Request, status: Status) -> bool:
    if status != "concluded":  # a pull request that waits for its review must learn that none is coming
        return status == "failed" and request.update_pr
    to_comment_on = bool(record.tracker and record.tracker_ids) and request.files_items
    return to_comment_on or request.update_pr or any(item.state == "to file" for item in record.items)


async def _file(clerk: Clerk, ended: Ended, prepared: Prepared) -> None:
    record = _as_ended(clerk.record, ended).slim(300_000)
    filing = Filing(record=record, request=prepared.request, commit=prepared.commit)
    try:
        filed = await clerk.run(FILE_ITEMS, filing, "file items")
    except FailureError as error:
        filed = Filed(items=items_of(record, filing=False), problems=[f"Filing failed: {cause_of(error)}"])
    clerk.emit(ItemsListed(items=filed.items))
    for problem in filed.problems:
        clerk.remark("notice", problem)


async def _save(clerk: Clerk, ended: Ended, *, last: bool) -> Saved:
    record = _as_ended(clerk.record, ended)
    journal = clerk.journal.model_copy(update={"events": clerk.journal.events + 2})  # a notice and the end follow
    try:
        return await clerk.quickly(SAVE, Save(record=record, journal=journal, last=last))
    except FailureError as error:
        # The history still holds the whole record, and a client saves it from there.
        problem = f"The worker could not save the log: {cause_of(error)}"
        return (await clerk.quickly(DRAFT_LOG, record)).model_copy(update={"problem": problem})


def _as_ended(record: Record, ended: Ended) -> Record:
    record = record.model_copy()
    ended.apply(record)
    return record
