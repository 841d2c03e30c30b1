"""Sets and cancels revisits."""

import asyncio
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from council.client.connection import Connection
from council.client.typed_dates import read_moment
from council.domain import limits, names
from council.domain.base import digest
from council.domain.errors import Conflict, NotFound
from council.domain.record import Record
from council.domain.replies.base import paragraphs
from council.domain.revisits import Revisit, deferral_number, deferrals
from council.domain.shortening import clipped
from council.formats import SPECS
from council.intake.workspace import Workspace
from council.meeting.revisiting import Due
from council.render.log import TITLE_LENGTH, title_of
from council.storage.permits import own_permits
from council.workspace.git import Repository
from council.workspace.secrets import mask

MOST_FOR_A_COUNCIL = 50


async def set_revisit(
    connection: Connection,
    record: Record,
    on: str | date,
    text: str,
    deferral: int | str | None,
    workspace: Workspace | None,
) -> Revisit:
    at = read_moment(on, datetime.now(UTC))
    if not (record.log and record.card):
        raise Conflict(f"A revisit needs a log, or its preview. {record.id} has none: it is {record.status}.")
    number = None if deferral is None else deferral_number(record, deferral)
    limits.check_size("The text", len(data := text.strip().encode(errors="replace")), limits.REQUEST // 2, "Say less.")
    text = mask(data.decode())
    title, question = _subject(record, number, text)
    id = f"{record.format}-{digest(record.id, record.started, question, at, length=8)}"
    revisit = Revisit(
        id=id, council=record.id, on=at.date(), at=at, title=title, question=question, text=text, deferral=number
    )
    others = [each for each in await connection.revisits.of(record.id) if each.id != id]
    moved = [each for each in others if each.question == question]
    if len(others) - len(moved) >= MOST_FOR_A_COUNCIL:
        raise Conflict(f"{record.id} has {MOST_FOR_A_COUNCIL} revisits, which is the limit. Cancel one first.")
    checkout = await asyncio.to_thread(_checkout, connection, record, workspace)
    checkout = checkout or next(filter(None, map(connection.revisits.checkout, others)), None)
    was_set = await connection.revisits.get(record.id, id)
    await connection.revisits.put(revisit, checkout)
    try:
        await _start_timer(connection, revisit)
    except BaseException:  # it would be listed, and never open
        if not was_set:
            await connection.revisits.remove(revisit)
        raise
    await cancel_revisits(connection, moved)
    return revisit


async def cancel_revisits(connection: Connection, revisits: list[Revisit]) -> None:
    """A timer that is left finds nothing to open, so no service is started just to end it."""
    await connection.revisits.remove(*revisits)
    for revisit in revisits if revisits and await connection.may_know_councils() else ():
        with suppress(NotFound):
            async with connection.temporal() as client:
                await client.get_workflow_handle(revisit.workflow_id).terminate(reason="It was cancelled.")


async def _start_timer(connection: Connection, revisit: Revisit) -> None:
    due = Due(council=revisit.council, id=revisit.id, at=revisit.at)
    await connection.start(names.REVISIT_WORKFLOW, due, id=revisit.workflow_id)


def _subject(record: Record, deferral: int | None, text: str) -> tuple[str, str]:
    """The title, and the follow-up's question."""
    title = title_of(record, SPECS[record.format])
    if deferral is None:
        subject = title.removeprefix(f"{record.format.capitalize()}: ")  # the follow-up's title says that again
        return title, text or f"Revisit: {subject}\n\nDoes the earlier decision still hold, as things are now?"
    item = deferrals(record)[deferral - 1]
    asked = text or "This was deferred. Has its time come, as things are now? If so, decide it."
    return clipped(" ".join(item.title.split()), TITLE_LENGTH), paragraphs(f"Revisit: {item.title}", asked, item.body)


def _checkout(connection: Connection, record: Record, workspace: Workspace | None) -> Path | None:
    """Where the user is, if that is the council's project. Else the checkout that the council may still use."""
    if workspace:
        repository = Repository.find(workspace.cwd)
        if (repository.project if repository else None) == record.project:
            return repository.root if repository else workspace.cwd.resolve()
    return next((permit.checkout for permit in own_permits(connection.settings, record.id)), None)
