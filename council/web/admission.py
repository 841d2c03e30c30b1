"""The operator's ceilings. Whatever opens a council in this service goes through here."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from council.client import Council, Councils
from council.domain.errors import BadInput, CouncilError, NotFound
from council.domain.request import Request

LAG_SECONDS = 30
"""How long Temporal's count may take to include a council that was just started."""


class Full(CouncilError):
    """As many councils are open as the operator allows."""


class Admission:
    """Raises `Full` past `max_open_councils`. Several processes together may overshoot by what they start at once."""

    def __init__(self, councils: Councils) -> None:
        self._councils, self._settings = councils, councils.settings
        self._admitted = self._settled = 0
        self._recent: dict[str, float] = {}

    async def start(self, request: Request, id: str | None = None) -> Council:
        self._check_budget(request.budget)
        async with self._place(id):
            return self._opened(await self._councils.start(request, id=id))

    async def follow_up(self, earlier: Council, question: str, id: str | None = None, **fields: Any) -> Council:
        self._check_budget(fields.get("budget"))
        async with self._place(id):
            return self._opened(await self._councils.follow_up(earlier.id, question, id=id, **fields))

    async def resume(self, council: Council) -> None:
        async with self._place(None):
            await council.resume()
            self._opened(council)

    def _check_budget(self, budget: float | None) -> None:
        if budget and budget > (most := self._settings.max_budget):
            raise BadInput(f"A budget of ${budget:g} is over this service's `max_budget` of ${most:g}. Ask for less.")

    @asynccontextmanager
    async def _place(self, id: str | None) -> AsyncIterator[None]:
        """Takes a ticket before it counts, so that of starts that race each counts all those ahead of it."""
        ahead = self._admitted - self._settled
        self._admitted += 1
        try:
            most = self._settings.max_open_councils
            if not await self._is_below(most - ahead) and not await self._exists(id):
                raise Full(f"{most} councils are open, the most that this service allows. Try again when one ends.")
            yield
        finally:
            self._settled += 1

    def _opened(self, council: Council) -> Council:
        self._recent[council.id] = time.monotonic()
        return council

    async def _is_below(self, room: int) -> bool:
        self._recent = {id: at for id, at in self._recent.items() if time.monotonic() - at < LAG_SECONDS}
        recent = set(self._recent)
        if await self._councils.count_open() + len(recent) < room:
            return True
        # Near the ceiling it matters that a recent council may be counted twice, or have ended.
        listed = {summary.id for summary in await self._councils.list() if summary.is_open}
        unlisted = await asyncio.gather(*map(self._is_open, recent - listed))
        return len(listed) + sum(unlisted) < room

    async def _is_open(self, id: str) -> bool:
        with suppress(NotFound):
            if (await (await self._councils.get(id, exact=True)).record()).is_open:
                return True
        self._recent.pop(id, None)
        return False

    async def _exists(self, id: str | None) -> bool:
        """A repeated start opens nothing, so it is let through."""
        with suppress(NotFound):
            return id is not None and not (await (await self._councils.get(id, exact=True)).record()).refused
        return False
