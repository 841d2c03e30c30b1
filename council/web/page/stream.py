"""Server-sent events for one council's page. Each holds the whole view, so none can be missed or applied twice."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress

from council.client import Council, Health
from council.domain.errors import CouncilError
from council.domain.record import Record

HEALTH_SECONDS = 1.0
PING_SECONDS = 15


class Watch:
    """Follows the history and polls for retries. A slow reader gets the latest state, never a backlog."""

    def __init__(self, council: Council) -> None:
        self._council, self._changed = council, asyncio.Event()
        self._record: Record | None = None
        self._health = Health()

    async def events(self, view: Callable[[Record, Health, int], str]) -> AsyncIterator[str]:
        following, polling = asyncio.create_task(self._follow()), asyncio.create_task(self._poll())
        following.add_done_callback(lambda _: self._changed.set())
        shown = 0
        try:
            while True:
                try:
                    await asyncio.wait_for(self._changed.wait(), PING_SECONDS)
                except TimeoutError:
                    yield _event("ping", "")
                    continue
                self._changed.clear()
                if following.done():
                    following.result()
                if (record := self._record) and record.is_open:
                    html, shown = view(record, self._health, shown), len(record.turns)
                    yield _event("view", html)
                elif record and following.done():
                    yield _event("end", view(record, Health(), 0))  # the saved record has each turn uncut
                    return
        except CouncilError as error:
            yield _event("trouble", str(error))
        finally:
            following.cancel()
            polling.cancel()

    async def _follow(self) -> None:
        async with aclosing(self._council.updates()) as updates:
            async for _, self._record in updates:
                self._changed.set()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(HEALTH_SECONDS)
            health = Health()
            if self._record and self._record.status == "running":
                with suppress(CouncilError):
                    health = await self._council.health()
            if health != self._health:
                self._health = health
                self._changed.set()


def _event(name: str, data: str) -> str:
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n"
