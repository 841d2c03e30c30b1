"""One council: watch it, answer it, and get what it left."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from council.client.connection import Connection
from council.client.decision_records import DecisionRecord, write_decision_record
from council.client.deleting import delete
from council.client.dismissing import Dismissing
from council.client.halting import halt
from council.client.health import Health, health
from council.client.history import History
from council.client.pull_updates import PullUpdates
from council.client.revisiting import cancel_revisits, set_revisit
from council.client.runs import describe, start_workflow
from council.client.saved import saved_file, saved_record, whole_record
from council.client.signals import ACKNOWLEDGE_SECONDS, is_acknowledged, masked, send
from council.client.starting import on_this_machine
from council.domain import names
from council.domain.base import Json, digest
from council.domain.errors import BadInput, Conflict, NotFound, Unreachable
from council.domain.events import AnyEvent, Ended
from council.domain.findings import Finding
from council.domain.pack import FileState
from council.domain.record import Record
from council.domain.request import Request
from council.domain.revisits import Revisit
from council.findings.recomputing import under_todays_dismissals
from council.intake.packing import REQUEST
from council.intake.workspace import Workspace
from council.planning.commands import Command, is_halt
from council.providers.catalog import catalog
from council.storage.logs import RECORD
from council.storage.permits import own_permits, write_permit
from council.storage.watchers import mark_of_watcher

OPEN_SECONDS = 10


class Council:
    def __init__(self, connection: Connection, id: str) -> None:
        self._connection, self.id = connection, id
        self.joined = False
        """It had been started before, with the same id and input."""
        self.files: list[FileState] = []
        """What became of each named file, if this client started the council."""

    @property
    def temporal_url(self) -> str | None:
        """Its page in Temporal's web UI, if that is known."""
        return self._connection.ui_link(self.id)

    async def record(self, *, thorough: bool = False) -> Record:
        """As it is now. Needs no worker. `thorough`: ask even a stopped embedded service."""
        history, _ = await self._caught_up(thorough=thorough)
        return await whole_record(self._connection, history.record)

    async def exists(self) -> bool:
        """Reads no history."""
        return await self.run_id() is not None or await saved_record(self._connection, self.id) is not None

    async def run_id(self) -> str | None:
        """Of its latest run in Temporal, which changes when it is resumed. Reads no history."""
        if await self._connection.may_know_councils():
            with suppress(NotFound):
                return (await describe(self._connection, self.id))[0].run_id
        return None

    async def updates(self) -> AsyncGenerator[tuple[list[AnyEvent], Record]]:
        """First all events so far, then each new batch, with the record after it. Ends with the council.

        Of a council that is known from its saved log alone, the only event is its end.
        """
        history, events = await self._caught_up()
        yield events, await self._watched(history.record)
        async with aclosing(history.follow()) as batches:
            async for events in batches:
                yield events, await self._watched(history.record)

    async def events(self, after: int = 0) -> AsyncGenerator[AnyEvent]:
        """Every event numbered above `after`, from the start to the end."""
        async with aclosing(self.updates()) as updates:
            async for events, _ in updates:
                for event in events:
                    if event.number > after or (isinstance(event, Ended) and not event.number):
                        yield event

    async def wait(self, until: Callable[[Record], object] = lambda r: r.gate, seconds: float | None = None) -> Record:
        """The record once `until` holds (by default at an open gate), or the council has ended, or the time is up."""
        return await self._until((await self._caught_up())[0], until, seconds)

    async def _until(self, history: History, until: Callable[[Record], object], seconds: float | None) -> Record:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), aclosing(history.follow()) as batches:
                while history.record.is_open and not until(history.record):
                    await anext(batches)
        return await self._watched(history.record)

    async def _watched(self, record: Record) -> Record:
        """The whole record, for someone who follows the council. If it has just ended, nobody need be notified."""
        if (
            record.ended
            and datetime.now(UTC) - record.ended < timedelta(minutes=5)
            and (mark := mark_of_watcher(record))
        ):
            with suppress(Unreachable, BadInput):
                await self._connection.store.put(mark, b"")
        return await whole_record(self._connection, record)

    async def opened(self, seconds: float = OPEN_SECONDS) -> Record:
        """Waits for a worker to take the request. Raises `BadInput` if it refuses it."""
        return _unless_refused(await self.wait(lambda record: record.phases, seconds))

    async def result(self) -> Record:
        """The record at the end. Raises `BadInput` if the worker refused the request."""
        return _unless_refused(await self.wait(lambda _: False))

    async def health(self) -> Health:
        return await health(self._connection, self.id)

    async def reply(
        self, text: str | Command, gate: str | None = None, *, workspace: Workspace | None = None
    ) -> Record:
        """Answers the open gate, and returns once the council has taken the answer.

        Free text is read as in the terminal, and a `Command` is taken as it is.
        Raises `BadInput` if it does not fit. With a `workspace`, it may name a local model or a command.
        """
        history, _ = await self._caught_up()
        opened = self._need_open(history.record).gate
        halts = isinstance(text, str) and is_halt(text)
        if not halts and (opened is None or gate not in (None, opened.id)):
            now = f"The open one is `{opened.id}`" if opened else f"{self.id} is in the phase {history.record.phase}"
            raise Conflict(f"{f'The gate `{gate[:40]}` is not' if gate else 'No gate is'} open. {now}.")
        if workspace:
            self._permit(str(text).replace(",", " ").split()[1:20])
        # A worker of the first release knows only the text.
        message: Json = {"text": str(text)} | ({} if opened is None or halts else {"gate": opened.id})
        if isinstance(text, Command):
            message["typed"] = text.model_dump(mode="json", exclude_defaults=True)
        # "Fix the key, then retry" needs a worker that has the new key, or the new monthly budget.
        return await send(
            self._connection,
            history,
            names.REPLY,
            message,
            refresh=opened is not None and opened.kind in ("seat", "budget"),
        )

    async def note(self, text: str, *, key: str | None = None) -> Record:
        """The same text with the same `key` counts once, however often it is sent."""
        history, events = await self._caught_up()
        id = key and digest(key, masked(text), length=16)
        if id and is_acknowledged(id, events):
            return await whole_record(self._connection, history.record)
        self._need_open(history.record)
        return await send(self._connection, history, names.NOTE, {"text": text}, id=id)

    async def halt(self, reason: str = "") -> Record:
        """Returns once the partial log is saved. Halting a council that has ended changes nothing."""
        if await self._connection.may_know_councils():
            with suppress(NotFound):
                if saved := await halt(self._connection, self.id, masked(reason[:500]), ACKNOWLEDGE_SECONDS):
                    return await whole_record(self._connection, saved)
        return await self.record()

    async def resume(
        self,
        *,
        budget: float | None = None,
        model: str | None = None,
        seats: Sequence[str] = (),
        workspace: Workspace | None = None,
    ) -> Record:
        """Goes on with a halted or failed council, from its stored answers. If it raises, nothing has changed.

        `model` takes every seat and the chair. In `seats`, `ROLE=MODEL` moves one seat, and a bare `ROLE` makes the
        list the whole roster. With a `workspace`, they may name a local model or a command.
        """
        record = await self.record()
        if not record.can_be_resumed:
            raise Conflict(f"Only a halted or failed council with a log can be resumed. {self.id} is {record.status}.")
        store = self._connection.store
        asked = await store.council(self.id).load(REQUEST, Request)
        if asked is None or (asked.snapshot and not await store.snapshots(self.id).dates()):
            raise Conflict(f"The snapshot of {self.id} is gone, 30 days after it stopped. Use `council follow-up`.")
        changes = {"budget": budget, "model": model, "seats": seats}
        request = Request.checked({"format": record.format, "resume": True} | changes)
        if workspace:
            self._permit([model or "", *seats])
        await start_workflow(self._connection, record, request, again=True)
        await (history := History(self._connection, self.id)).catch_up()
        return _unless_refused(await self._until(history, lambda record: record.phases, OPEN_SECONDS))

    async def dismiss(
        self,
        finding: str,
        why: str = "",
        *,
        by: str | None = None,
        this_change: bool = False,
        share_in: Workspace | None = None,
        key: str | None = None,
    ) -> Finding:
        """Never raises it again on this project, or with `this_change` on this change alone.

        `share_in` also writes it to that repository's shared file. A call that repeats a `key` changes nothing.
        """
        store, record = self._connection.store, await self.record()
        dismissing = Dismissing(store, record, finding, by=by, this_change=this_change, share_in=share_in, key=key)
        dismissed = await dismissing.dismiss(why)
        await PullUpdates(self._connection).after_dismissal(self.id, key)
        return dismissed

    async def undismiss(
        self,
        finding: str,
        *,
        by: str | None = None,
        this_change: bool = False,
        share_in: Workspace | None = None,
        key: str | None = None,
    ) -> Finding:
        """Undoes its dismissals. With `this_change`, those for the whole project stay."""
        store, record = self._connection.store, await self.record()
        dismissing = Dismissing(store, record, finding, by=by, this_change=this_change, share_in=share_in, key=key)
        restored = await dismissing.undo()
        await PullUpdates(self._connection).after_dismissal(self.id, key)
        return restored

    async def write_decision_record(self, workspace: Workspace, folder: Path | None = None) -> DecisionRecord:
        """In MADR form, numbered after those in `folder`: by default where the repository keeps its records."""
        return await asyncio.to_thread(write_decision_record, await self.record(), workspace, folder)

    async def revisit(
        self, on: str | date, text: str = "", *, deferral: int | str | None = None, workspace: Workspace | None = None
    ) -> Revisit:
        """On that date a follow-up opens at its card, and asks `text`. Setting the same one again moves it.

        `deferral` counts from 1. With a `workspace`, a worker on this machine reads that repository as it then is.
        """
        return await set_revisit(self._connection, await self.record(), on, text, deferral, workspace)

    async def revisits(self) -> list[Revisit]:
        """Those that have not opened yet, the earliest first."""
        return await self._connection.revisits.of(self.id)

    async def cancel_revisits(self, *ids: str) -> None:
        """Those with these ids, or all."""
        found = {revisit.id: revisit for revisit in await self.revisits()}
        if unknown := [id for id in ids if id not in found]:
            raise NotFound(f"{self.id} has no revisit `{unknown[0][:80]}`. It may have opened, or been cancelled.")
        await cancel_revisits(self._connection, [found[id] for id in ids or found])

    async def standing(self) -> Record:
        """The record, with its findings and outcome recomputed under today's dismissals."""
        return await under_todays_dismissals(self._connection.store, await self.record())

    async def file(self, name: str) -> str | None:
        """A file of its saved log, such as `log.md`, `transcript.md` or `fix.patch`."""
        data = await self.file_bytes(name)
        return None if data is None else data.decode(errors="replace")

    async def file_bytes(self, name: str) -> bytes | None:
        """The same as it was saved. A patch holds its files' own bytes, which need not be UTF-8."""
        return await saved_file(self._connection, await self.record(), name)

    async def delete(self) -> None:
        """Removes its log, its history, its stored files and its revisits. An open council is halted first."""
        await self.cancel_revisits()
        with suppress(Unreachable):  # with no worker to halt it, deleting its history ends it
            await self.halt("It was deleted.")
        await delete(self._connection, self.id, (await self._caught_up())[0].run)

    async def _caught_up(self, *, thorough: bool = False) -> tuple[History, list[AnyEvent]]:
        history = History(self._connection, self.id)
        if thorough or await self._connection.may_know_councils():
            with suppress(NotFound):
                events = await history.catch_up()
                if not await self._connection.is_deleted(self.id, history.run):
                    # A resumption that was refused, or ended before it began, leaves the council as it was saved.
                    record = history.record
                    never_began = record.refused or not (record.is_open or record.phases or record.log)
                    is_saved = never_began and await self._connection.store.saved(self.id).get(RECORD)
                    if not is_saved:
                        return history, events
        saved = await saved_record(self._connection, self.id)
        if saved is None:
            raise NotFound(f"There is no council `{self.id}`. `council list` shows those that there are.")
        history.record = saved
        ended = Ended(
            **saved.model_dump(include={"status", "reason", "log", "log_path", "ended"}),
            at=saved.ended or saved.started,
        )
        return history, [ended]

    def _need_open(self, record: Record) -> Record:
        if not record.is_open:
            raise Conflict(f"{self.id} has ended: it is {record.status}.")
        return record

    def _permit(self, words: list[str]) -> None:
        settings = self._connection.settings
        for permit in own_permits(settings, self.id):
            typed = [word.rpartition("=")[2] for word in words]
            permit.models += on_this_machine(typed, catalog(settings))
            write_permit(settings, self.id, permit)


def _unless_refused(record: Record) -> Record:
    if record.refused:
        raise BadInput(record.reason)
    return record
