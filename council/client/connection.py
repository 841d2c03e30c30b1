"""A client's way to Temporal: a configured cluster, or the embedded service, which is started when it is needed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote

from temporalio.client import Client
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from council.domain.errors import CouncilError, NotFound, Unreachable
from council.embedded import service
from council.embedded.control import Refresh
from council.embedded.folder import Folder
from council.formats import SPECS
from council.settings import Settings
from council.storage.cluster import configured_cluster, connect
from council.storage.encryption import Encryption
from council.storage.logs import Logs
from council.storage.payloads import Packing
from council.storage.revisits import Revisits
from council.storage.store import Store

PATIENCE_SECONDS = 4
"""How long a cluster may be silent before it counts as out of reach."""
LONGEST_REQUEST_SECONDS = 600
"""For a large history over a slow link."""


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.logs = settings, Logs(settings.logs, SPECS)
        self.ui = settings.temporal_ui
        self._clients: dict[str, Client] = {}

    @classmethod
    def through(cls, client: Client, settings: Settings) -> Self:
        """For a worker, which is connected already."""
        connection, address = cls(settings), client.service_client.config.target_host
        connection.cluster = (configured_cluster() or {}) | {"target_host": address, "namespace": client.namespace}
        connection._clients[address] = client
        return connection

    @cached_property
    def revisits(self) -> Revisits:
        return Revisits(self.store, self.settings)

    @cached_property
    def store(self) -> Store:
        return Store(self.settings.store)

    @cached_property
    def codec(self) -> Packing:
        return Packing(self.store, Encryption())

    @cached_property
    def cluster(self) -> dict[str, Any] | None:
        """None when the embedded service is to be used."""
        return configured_cluster()

    async def may_know_councils(self) -> bool:
        """False when asking Temporal would mean starting a service that has nothing open, and no revisit to open."""
        if self.cluster or service.may_have_open_councils(self.settings):
            return True
        if await asyncio.to_thread(service.find, self.settings):
            return True
        with suppress(CouncilError):  # saved logs can be read without the store
            return Folder(self.settings.home).database.exists() and await self.revisits.any_due()
        return False

    @asynccontextmanager
    async def temporal(self, refresh: Refresh = "never", *, patient: bool = False) -> AsyncIterator[Client]:
        """Translates Temporal's errors. Only a `patient` caller may wait long, as a watcher does."""
        options = self.cluster or {"target_host": (await self._ensure(refresh)).address}
        address, extending = options["target_host"], None
        try:
            # A busy machine is slow to answer its own service, but that one is known to be there.
            async with asyncio.timeout(None if patient else PATIENCE_SECONDS if self.cluster else 60) as deadline:
                if self.cluster and not patient:
                    extending = asyncio.create_task(_extend_while_it_answers(deadline, options))
                if address not in self._clients:
                    self._clients[address] = await connect(options)
                yield self._clients[address]
        except (RPCError, TimeoutError) as error:
            if isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND and "amespace" not in str(error):
                raise NotFound("Temporal has no such open council. It may have ended.") from None
            if not self.cluster and (full := Folder(self.settings.home).lack_of_space()):
                raise Unreachable(full) from None
            cause = str(error)[:300] or "no answer in time"
            raise Unreachable(f"Temporal at {address} is out of reach ({cause}). Check it, then try again.") from None
        finally:
            if extending:
                extending.cancel()

    async def start(
        self, workflow: str, argument: object, *, id: str, refresh: Refresh = "if_idle", **options: Any
    ) -> bool:
        """False if another workflow holds the id. `options` are those of Temporal's `start_workflow`."""
        async with self.temporal(refresh) as client:
            try:
                await client.start_workflow(workflow, argument, id=id, task_queue=self.settings.task_queue, **options)
            except WorkflowAlreadyStartedError:
                return False
        return True

    async def _ensure(self, refresh: Refresh) -> service.Service:
        running = await service.ensure(self.settings, refresh=refresh)
        self.ui = running.ui
        return running

    async def is_deleted(self, id: str, run: str | None) -> bool:
        """Temporal takes a while to delete a history. Until then a mark in the store hides it."""
        return run is not None and run.encode() in (await self.store.get(f"deleted/{id}") or b"")

    def ui_link(self, id: str) -> str | None:
        namespace = (self.cluster or {}).get("namespace", "default")
        return f"{self.ui.rstrip('/')}/namespaces/{quote(namespace)}/workflows/{id}" if self.ui else None


async def _extend_while_it_answers(deadline: asyncio.Timeout, options: dict[str, Any]) -> None:
    """Tells a slow link from a dead one. It asks over a new connection, since the slow answer fills the old one."""
    await asyncio.sleep(1)
    with suppress(Unreachable, RuntimeError):  # the second: the deadline has passed meanwhile
        for _ in range(LONGEST_REQUEST_SECONDS // 10):
            await connect(options)
            deadline.reschedule(asyncio.get_running_loop().time() + 20)
            await asyncio.sleep(10)
