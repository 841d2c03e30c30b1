"""Ends the status of a review that could not end it itself, as when Temporal terminates it."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError

from council.activities.dependencies import Dependencies
from council.activities.posting import start_update
from council.activities.sweeping import latest_run
from council.domain.errors import CouncilError
from council.domain.events import Ended
from council.hosts.pull_folder import PullFolder, shown_pending
from council.hosts.registry import parse_pull
from council.meeting.pull_messages import PullUpdate

PAUSE = timedelta(minutes=1)
"""Between two looks. A status is also left alone this long, since the webhook sets it before its council starts."""
_OPEN = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW)
_REASONS: dict[WorkflowExecutionStatus | None, str] = {
    WorkflowExecutionStatus.TERMINATED: "The review was terminated in Temporal.",
    WorkflowExecutionStatus.TIMED_OUT: "The review ran out of time in Temporal.",
    None: "The review was deleted, or never began.",
}


async def keep_ending_abandoned_statuses(deps: Dependencies, client: Client) -> None:
    while True:
        try:
            await end_abandoned_statuses(deps, client, datetime.now(UTC) - PAUSE)
        except (CouncilError, RPCError) as error:
            logging.getLogger("council.worker").warning("Cannot look for statuses that were left pending: %s", error)
        await asyncio.sleep(PAUSE.total_seconds())


async def end_abandoned_statuses(deps: Dependencies, client: Client, before: datetime) -> None:
    """Those that were set pending `before` then. Several workers may do this at once."""
    pending, queue = shown_pending(deps.store), deps.settings.task_queue
    for council in [council for council, since in (await pending.dates()).items() if since < before]:
        run = await latest_run(client, council)
        if (run and (run.status in _OPEN or run.task_queue != queue)) or not (url := await pending.get(council)):
            continue
        ref = parse_pull(url.decode())
        if await PullFolder(deps.store, ref).pending_claims_of(council):
            reason = _REASONS.get(run.status if run else None, "The review ended without writing its result.")
            ended = Ended(status="failed", reason=reason)
            update = PullUpdate(pr=ref.url, council=council, ended=ended, run=run.run_id if run else "")
            await start_update(deps, client, f"{council}/abandoned", update)
        await pending.delete(council)
