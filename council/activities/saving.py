"""Writes a council's log, and settles what it has in the store."""

import asyncio

from council.activities.conversation import stored_answer
from council.activities.office import Office
from council.activities.opening import JOURNAL
from council.archive import log_files, save_log
from council.domain.errors import Unreachable
from council.domain.messages import Save, Saved
from council.domain.minutes import PanelMinutes, ReviewMinutes
from council.domain.record import Record
from council.domain.replies.panel import PanelAnswer
from council.domain.shortening import CUT, cut
from council.ledgers import Ledgers
from council.logs import RECORD, slug_of
from council.orders import remove_order
from council.render.log import render_log

LOG_CHARACTERS = 200_000


async def draft_log(record: Record) -> Saved:
    return Saved(log=cut(await asyncio.to_thread(render_log, record, slug_of(record)), LOG_CHARACTERS))


async def save(office: Office, given: Save) -> Saved:
    record, store, problem = given.record, office.store, None
    office.forget(record.id)
    if record.status in ("aborted", "discarded"):
        if given.journal.resumed:
            await asyncio.to_thread(office.logs.delete, record.id)
        await store.council(record.id).clear()
        remove_order(office.settings, record.id)
        return Saved(log="")
    for turn in record.turns:
        if CUT in turn.text:
            turn.text = (await stored_answer(office, record.id, turn.ref)).text
    if isinstance(record.minutes, PanelMinutes) and record.minutes.answer.endswith(CUT):
        whole = await stored_answer(office, record.id, record.minutes.ref)
        record.minutes.answer = PanelAnswer.model_validate(whole.reply).answer
    others = await store.saved(record.id).contents()
    if RECORD in others:
        before = Record.model_validate_json(others[RECORD])
        record.log_path = before.log_path  # its folder stays, even if the question has changed since
        if record.status != "concluded" and len(before.turns) > len(record.turns):  # resumed, and stopped early
            record = before.model_copy(update=record.model_dump(include={"status", "reason", "ended"}))
    try:
        files = await save_log(office.logs, record, others)
    except OSError as error:
        files, problem = log_files(record, None, others), office.logs.cannot_write(error)
    try:
        await asyncio.gather(*(store.saved(record.id).put(n, d) for n, d in files.items() if others.get(n) != d))
        await _after_the_log(office, given)
    except Unreachable as error:
        if problem:
            raise
        problem = str(error)
    return Saved(log=cut(record.log or "", LOG_CHARACTERS), log_path=record.log_path, problem=problem)


async def _after_the_log(office: Office, given: Save) -> None:
    record, store = given.record, office.store
    if record.status != "concluded":
        await store.council(record.id).put(JOURNAL, given.journal)
        await store.put(f"stopped/{record.id}", "")
        return
    if record.project and record.change and isinstance(record.minutes, ReviewMinutes) and record.card:
        await Ledgers(store, record.project).save(record.change, record)
    await store.snapshots(record.id).clear()
    if given.last:
        remove_order(office.settings, record.id)
