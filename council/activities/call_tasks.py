"""The calls that one worker has in flight. They belong to the worker, not to one attempt of an activity."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from temporalio import activity
from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import WorkflowExecutionStatus
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

T = TypeVar("T")
LOOK_SECONDS = 5


class CallTasks(Generic[T]):
    def __init__(self) -> None:
        self._tasks: dict[tuple[str, str], asyncio.Task[T]] = {}
        self._waiting = Counter[tuple[str, str]]()
        self._keepers: set[asyncio.Task[None]] = set()
        self._halted_runs = deque[str](maxlen=1000)

    async def join(self, ref: str, begin: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """When Temporal gives up on an attempt that is still alive, as after a server restart or a pause, the next
        attempt takes its call over."""
        key = (activity.info().workflow_run_id or "", ref)
        if key[0] in self._halted_runs:
            raise _dropped()
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(begin())
            self._tasks[key].add_done_callback(lambda task: self._forget(key, task))
        task = self._tasks[key]
        self._waiting[key] += 1
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            why = activity.cancellation_details()
            if why and (why.not_found or why.timed_out) and not why.cancel_requested:
                self._keepers.add(keeper := asyncio.create_task(self._keep_while_wanted(key, task)))
                keeper.add_done_callback(self._keepers.discard)
            else:
                task.cancel()
            raise
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key]
        if task.cancelled():
            raise _dropped()
        return task.result()

    def drop(self, run: str) -> None:
        self._halted_runs.append(run)
        for key, task in self._tasks.items():
            if key[0] == run:
                task.cancel()

    async def _keep_while_wanted(self, key: tuple[str, str], task: asyncio.Task[T]) -> None:
        """Keeps a call that no attempt waits for, however long Temporal is down, unless it is no longer wanted."""
        while not (await asyncio.wait([task], timeout=LOOK_SECONDS))[0] and not self._waiting[key]:
            if not await _may_come_back() and not self._waiting[key]:
                task.cancel()

    def _forget(self, key: tuple[str, str], task: asyncio.Task[T]) -> None:
        del self._tasks[key]
        if not task.cancelled():
            task.exception()  # seen, even if no attempt waits for it any more


async def _may_come_back() -> bool:
    """False once this activity has ended, or another worker has it."""
    info, client = activity.info(), activity.client()
    try:
        state = await client.get_workflow_handle(info.workflow_id or "", run_id=info.workflow_run_id).describe()
    except RPCError as error:
        return error.status != RPCStatusCode.NOT_FOUND
    return state.status == WorkflowExecutionStatus.RUNNING and any(
        each.activity_id == info.activity_id
        and (
            each.state == PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED
            or each.last_worker_identity == client.identity
        )
        for each in state.raw_description.pending_activities
    )


def _dropped() -> ApplicationError:
    return ApplicationError("The call was dropped.", type="Dropped", non_retryable=True)
