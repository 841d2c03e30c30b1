"""The calls that one worker has in flight. They belong to the worker, not to one attempt of an activity."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, Generic, TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError

T = TypeVar("T")
LINGER_SECONDS = 15
LEADER_SECONDS = 8
CACHE_SECONDS = 240


class Flights(Generic[T]):
    def __init__(self) -> None:
        self._tasks: dict[tuple[str, str], asyncio.Task[T]] = {}
        self._waiting = Counter[tuple[str, str]]()
        self._halted_runs = deque[str](maxlen=1000)

    async def join(self, ref: str, begin: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """When Temporal gives up on an attempt that is still alive, as after a server restart or a pause, the next
        attempt takes its call over."""
        key = (activity.info().workflow_run_id or "", ref)
        if key[0] in self._halted_runs:
            raise _dropped()
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(begin())
            self._tasks[key].add_done_callback(lambda task: self._land(key, task))
        task = self._tasks[key]
        self._waiting[key] += 1
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            why = activity.cancellation_details()
            if why and (why.not_found or why.timed_out) and not why.cancel_requested:
                asyncio.get_running_loop().call_later(LINGER_SECONDS, lambda: self._waiting[key] or task.cancel())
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

    def _land(self, key: tuple[str, str], task: asyncio.Task[T]) -> None:
        del self._tasks[key]
        if not task.cancelled():
            task.exception()  # seen, even if no attempt waits for it any more


def _dropped() -> ApplicationError:
    return ApplicationError("The call was dropped.", type="Dropped", non_retryable=True)


class Leaders:
    """Parallel first calls all miss a provider's cache. So one goes first, and the rest follow at its first byte."""

    def __init__(self) -> None:
        self._begun: dict[str, tuple[float, asyncio.Event]] = {}

    @asynccontextmanager
    async def turn(self, prefix: str | None) -> AsyncIterator[Callable[[], None]]:
        """Gives what to call at the first byte. A prefix of None is too short to be worth a wait."""
        now, begun = time.monotonic(), asyncio.Event()
        while self._begun and next(iter(self._begun.values()))[0] < now - CACHE_SECONDS:
            del self._begun[next(iter(self._begun))]
        if prefix and (leader := self._begun.setdefault(prefix, (now, begun))[1]) is not begun:
            with suppress(TimeoutError):
                await asyncio.wait_for(leader.wait(), LEADER_SECONDS)
        try:
            yield begun.set
        finally:
            begun.set()
