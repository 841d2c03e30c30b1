"""A workflow of your own that has a council review a change. It needs only `temporalio`.

git diff main | TEMPORAL_ADDRESS=127.0.0.1:7233 python child_workflow.py
"""

import asyncio
import os
import sys
import uuid
from dataclasses import dataclass

from temporalio import workflow
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ChildWorkflowError
from temporalio.worker import Worker


@dataclass
class Change:
    diff: str
    council_queue: str


@workflow.defn
class Release:
    @workflow.run
    async def run(self, change: Change) -> str:
        try:
            record = await workflow.execute_child_workflow(
                "Council",
                {"format": "review", "diff": change.diff, "unattended": True, "requested_by": "release"},
                id=f"review-{workflow.uuid4().hex[:8]}",
                task_queue=change.council_queue,
                # A cancelled council halts and saves its log. Terminating it, the default, would lose that.
                parent_close_policy=workflow.ParentClosePolicy.REQUEST_CANCEL,
            )
        except ChildWorkflowError as error:  # the argument was refused
            return f"hold: {error.cause}"
        if record["outcome"] == "pass":
            return "ship"
        confirmed = [finding["title"] for finding in record["findings"] if finding["state"] == "confirmed"]
        return f"hold: {'; '.join(confirmed) or record['reason'] or record['outcome']}"


async def main(diff: str) -> str:
    client = await Client.connect(**ClientConfig.load_client_connect_config())
    change = Change(diff, os.environ.get("COUNCIL_TASK_QUEUE", "council"))
    async with Worker(client, task_queue="releases", workflows=[Release]):
        return await client.execute_workflow(Release.run, change, id=f"release-{uuid.uuid4()}", task_queue="releases")


if __name__ == "__main__":
    print(asyncio.run(main(sys.stdin.read())))
