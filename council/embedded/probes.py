"""What the supervisor asks of Temporal. Each answer is None when the server gives none."""

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING, TypeVar

from council.embedded.server import NAMESPACE

if TYPE_CHECKING:
    from temporalio.client import Client

OPEN = "WorkflowType = 'Council' AND ExecutionStatus = 'Running'"
SECONDS = 10
T = TypeVar("T")


async def any_open(client: "Client | None") -> bool | None:
    found = await _answer(client.count_workflows(OPEN)) if client else None
    return None if found is None else found.count > 0


async def any_call(client: "Client | None") -> bool | None:
    async def look(client: "Client") -> bool:
        async for council in client.list_workflows(OPEN):
            described = await client.get_workflow_handle(council.id).describe()
            if described.raw_description.pending_activities:
                return True
        return False

    return await _answer(look(client)) if client else None


async def is_polling(client: "Client | None", task_queue: str, pid: int) -> bool | None:
    from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest

    request = DescribeTaskQueueRequest(namespace=NAMESPACE)
    request.task_queue.name = task_queue
    found = await _answer(client.workflow_service.describe_task_queue(request)) if client else None
    return None if found is None else any(poller.identity.startswith(f"{pid}@") for poller in found.pollers)


async def _answer(question: Awaitable[T]) -> T | None:
    from temporalio.service import RPCError

    try:
        return await asyncio.wait_for(question, SECONDS)
    except (RPCError, TimeoutError):
        return None
