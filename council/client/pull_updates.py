"""Has a worker write to a pull request. The worker holds the token, and outwaits the host's limits."""

import secrets
from contextlib import suppress

from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDReusePolicy

from council.client.connection import Connection
from council.domain import names
from council.domain.errors import NotFound
from council.domain.request import Request
from council.intake.packing import REQUEST
from council.meeting.pull_messages import CommentReply, PullUpdate, Written, update_id
from council.meeting.session import cause_of


class PullUpdates:
    """Each has a key, and a key that is given again starts nothing."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def after_dismissal(self, council: str, key: str | None) -> None:
        """Brings the section, the threads and the status up to date, if this council wrote them."""
        request = await self._connection.store.council(council).load(REQUEST, Request)
        if request and request.pr and request.update_pr:
            await self.refresh(request.pr, council, key)

    async def refresh(self, pr: str, council: str, key: str | None = None) -> None:
        await self._start(key or secrets.token_hex(8), PullUpdate(pr=pr, council=council))

    async def reply(self, pr: str, reply: CommentReply) -> None:
        await self._start(reply.key, PullUpdate(pr=pr, reply=reply))

    async def problems(self, key: str) -> list[str]:
        """Waits for that update, if there is one. The key of what a council could not write itself is its id."""
        with suppress(NotFound):
            async with self._connection.temporal(patient=True) as client:
                try:
                    written: Written = await client.get_workflow_handle(update_id(key), result_type=Written).result()
                except WorkflowFailureError as error:
                    return [cause_of(error.cause)]
                return written.problems
        return []

    async def _start(self, key: str, update: PullUpdate) -> None:
        once = WorkflowIDReusePolicy.REJECT_DUPLICATE
        await self._connection.start(names.PULL_REQUEST_WORKFLOW, update, id=update_id(key), id_reuse_policy=once)
