"""The frame of every council: plan card, brief, handshake, the format's own phases, log preview, save."""

import asyncio
import json
from collections.abc import Sequence
from typing import NoReturn

from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from council.domain import limits, names
from council.domain.errors import BadInput
from council.domain.events import CallEnded, Ended, FilesListed
from council.domain.messages import PREPARE, Prepare, Prepared
from council.domain.record import Record
from council.domain.request import Request
from council.workflows.clerk import Clerk, Stopped, cause_of, is_refusal
from council.workflows.closing import close, forget
from council.workflows.formats import FORMATS
from council.workflows.formats.review import nothing_to_review
from council.workflows.gates import Gates
from council.workflows.meeting import Meeting
from council.workflows.planning import Planning

NO_ARGUMENT = RawValue(Payload())


# A second argument raises TypeError before `run` begins, which would otherwise be retried for ever.
@workflow.defn(name=names.WORKFLOW, failure_exception_types=[TypeError])
class Council:
    def __init__(self) -> None:
        self.clerk = Clerk()
        self.gates = Gates(self.clerk)

    @workflow.run
    async def run(self, request: RawValue = NO_ARGUMENT) -> Record:
        # A cancellation is a halt, so the council runs in a task that it does not reach.
        sitting = asyncio.create_task(self._sit(request))
        while True:
            try:
                await asyncio.shield(sitting)
            except asyncio.CancelledError:
                if sitting.done():
                    raise
                self.gates.halt("The workflow was cancelled.")
            else:
                return self.clerk.record.slim()

    @workflow.signal(dynamic=True)
    def signal(self, name: str, payloads: Sequence[RawValue]) -> None:
        self.gates.receive(name, payloads)

    @workflow.query(name=names.STATUS, description="The record")
    def status(self) -> Record:
        return self.clerk.record.slim()

    async def _sit(self, argument: RawValue) -> None:
        prepared = await self._open(argument)
        try:
            await self._meet(prepared)
        except Stopped as stop:
            await close(self.clerk, prepared, stop.status, stop.reason)
        except BadInput as error:
            await forget(self.clerk)
            self._fail(error)
        except Exception as error:  # even a fault of ours leaves a partial log, from which the council can resume
            workflow.logger.exception("The council failed")
            await close(self.clerk, prepared, "failed", cause_of(error))
        else:
            await close(self.clerk, prepared, "concluded", None)

    async def _meet(self, prepared: Prepared) -> None:
        if prepared.card is None:
            return nothing_to_review(self.clerk, prepared.commit)
        planning = Planning(self.clerk, self.gates, prepared)
        card = await planning.approved_card(prepared.card)
        meeting = Meeting(self.clerk, self.gates, prepared, card, self.clerk.journal.brief)
        await meeting.attendance.handshake(planning.proved)
        meeting.brief = await meeting.attendance.refitted_brief() or meeting.brief
        return await FORMATS[card.format](meeting)

    async def _open(self, argument: RawValue) -> Prepared:
        clerk = self.clerk
        try:
            request = Prepare(council=clerk.record.id, request=_read(argument))
            prepared = await clerk.quickly(PREPARE, request)
        except Exception as error:
            self._fail(error)
        prepared.journal.events += clerk.journal.events
        early_notes, clerk.journal = clerk.journal.notes, prepared.journal
        clerk.journal.started = prepared.opened.started = clerk.journal.started or clerk.record.started
        self.gates.unattended, self.gates.seconds = prepared.request.unattended, prepared.gate_seconds
        clerk.emit(prepared.opened)
        if prepared.files:
            clerk.emit(FilesListed(files=prepared.files))
        if clerk.journal.resumed:
            clerk.remark("notice", "Resumed. Answers that were paid for come from the store.")
            clerk.emit(CallEnded(step="", cost=clerk.journal.carried))
        for note in clerk.journal.notes:
            clerk.remark("note", note)
        clerk.journal.notes += early_notes
        return prepared

    def _fail(self, error: Exception) -> NoReturn:
        """Before anything was begun, so there is no log, and the id is free again."""
        reason, refused = cause_of(error), is_refusal(error)
        self.clerk.emit(Ended(status="failed", reason=reason, refused=refused))
        self.clerk.publish()
        raise ApplicationError(reason, type=names.BAD_REQUEST if refused else None, non_retryable=True)


def _read(argument: RawValue) -> Request:
    data = argument.payload.data
    limits.check_size("The argument", len(data), limits.TEMPORAL_ARGUMENT, "Start it with a client, or over HTTP.")
    try:
        given = json.loads(data)
    except (ValueError, RecursionError):
        given = None
    return Request.checked(given)
