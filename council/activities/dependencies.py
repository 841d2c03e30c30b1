"""What a worker's activities share: its settings, the store, the providers, and the snapshots in use."""

import asyncio
import functools
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar

from council.domain.errors import BadInput
from council.domain.request import Request
from council.formats import SPECS
from council.intake.case import Case
from council.intake.packing import REQUEST
from council.meeting.messages import Place
from council.providers.registry import Providers
from council.settings import Settings
from council.storage.logs import Logs
from council.storage.permits import Permit, permit_for
from council.storage.store import Store
from council.workspace.snapshot import Snapshot

T = TypeVar("T")


class Recent(Generic[T]):
    """What was loaded lately for each council. Callers that want one thing at the same time load it once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._loads: OrderedDict[tuple[str, str], asyncio.Future[T]] = OrderedDict()

    async def get(self, council: str, name: str, load: Callable[[], Awaitable[T]]) -> T:
        known = self._loads.get((council, name))
        if known is None or (known.done() and (known.cancelled() or known.exception())):
            known = asyncio.ensure_future(load())
        self._use(council, name, known)
        return await asyncio.shield(known)

    def put(self, council: str, name: str, value: T) -> None:
        known = asyncio.Future[T]()
        known.set_result(value)
        self._use(council, name, known)

    def forget(self, council: str) -> None:
        for key in [key for key in self._loads if key[0] == council]:
            del self._loads[key]

    def _use(self, council: str, name: str, known: asyncio.Future[T]) -> None:
        self._loads[council, name] = known
        self._loads.move_to_end((council, name))
        while len(self._loads) > self._size:
            self._loads.popitem(last=False)


class Dependencies:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.store)
        self.logs = Logs(settings.logs, SPECS)
        self.providers = Providers(settings)
        self._cases = Recent[Case](256)
        self._texts = Recent[str](256)
        self.short_texts = Recent[str](4096)
        """Replies and digests. A brief can be a thousand times as large, so fewer of those are kept."""

    async def case(self, place: Place) -> Case:
        return await self._cases.get(place.council, place.snapshot, functools.partial(self._open, place))

    async def text(self, council: str, ref: str) -> str:
        async def load() -> str:
            return (await self.need(council, f"texts/{ref}")).decode()

        return await self._texts.get(council, ref, load)

    async def need(self, council: str, name: str) -> bytes:
        data = await self.store.council(council).get(name)
        if data is None:
            raise BadInput(self._missing(name))
        return data

    def permit(self, place: Place) -> Permit:
        return permit_for(self.settings, place.council, place.origin or place.snapshot)

    def forget(self, council: str) -> None:
        for recent in (self._cases, self._texts, self.short_texts):
            recent.forget(council)

    async def _open(self, place: Place) -> Case:
        request = Request.model_validate_json(await self.need(place.council, REQUEST))
        folder = self.store.snapshots(place.council)
        if place.snapshot not in await folder.dates():
            raise BadInput(self._missing("snapshot"))
        with TemporaryDirectory() as scratch:  # a downloaded copy lives on, unlinked, for as long as it is open
            file = await folder.as_file(place.snapshot, Path(scratch, "snapshot.zip"))
            return Case(request, await asyncio.to_thread(Snapshot, file), self.settings)

    def _missing(self, name: str) -> str:
        return (
            f"This council's {name} is not in the worker's store, {self.settings.store}. Clients and workers must "
            "share one COUNCIL_STORE, and a stopped council's snapshot is kept for 30 days."
        )
