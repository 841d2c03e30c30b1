"""Sleeps until a revisit is due, and opens its follow-up."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from council.domain import names
from council.meeting.revisiting import OPEN_REVISIT, Due
from council.meeting.session import HEARTBEAT_TIMEOUT


@workflow.defn(name=names.REVISIT_WORKFLOW, failure_exception_types=[Exception])
class OpenRevisit:
    @workflow.run
    async def run(self, due: Due) -> None:
        if due.at > workflow.now():
            await workflow.sleep(due.at - workflow.now(), summary=f"until {due.at:%Y-%m-%d}")
        await workflow.execute_activity(
            OPEN_REVISIT.name,
            due,
            start_to_close_timeout=timedelta(hours=1),
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(timedelta(seconds=1), maximum_interval=timedelta(minutes=10)),
        )
