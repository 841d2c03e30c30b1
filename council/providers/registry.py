"""A worker's adapters: one for each provider, built once."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from council.providers.remembered import FRESH_SECONDS, recall
from council.providers.spec import ProviderSpec, names, spec_of
from council.providers.wire import Provider, ProviderError
from council.settings import Settings

LIST_SECONDS = 5


def lazily(module: str) -> ModuleType:
    """A module of this package that imports something slow, or something that only an extra installs."""
    return import_module(f"council.providers.{module}")


def with_extra(module: str, spec: ProviderSpec) -> ModuleType:
    try:
        return lazily(module)
    except ModuleNotFoundError:
        install = f"pip install 'durable-council[{spec.cloud}]'"
        raise ProviderError(f"{spec.title} needs an extra. Install it with: {install}") from None


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._built: dict[str, Provider] = {}
        self._lanes: dict[str, asyncio.Semaphore] = {}
        self._building = asyncio.Lock()

    async def load(self) -> None:
        """Builds the configured providers before a council asks for them."""
        for name in names(self._settings):
            if spec_of(name, self._settings).is_configured:
                with suppress(ProviderError):  # `ready` raises it again, to the council that needs this provider
                    await self.ready(name)

    async def ready(self, name: str) -> Provider:
        """An SDK takes seconds to import: in a thread, so that heartbeats go on, and one SDK at a time."""
        if name not in self._built:
            async with self._building:
                if name not in self._built:
                    self._built[name] = await asyncio.to_thread(self._build, name)
        return self._built[name]

    async def read_lists(self, models: Iterable[str]) -> None:
        """Asks gateways for their models' windows and prices, for the card. The handshake reports any failure."""

        async def read(name: str, _: str, model: str) -> None:
            spec = spec_of(name, self._settings)
            if spec.kind == "compatible" and not recall(spec, model, "listed", FRESH_SECONDS):
                with suppress(ProviderError, TimeoutError):
                    await asyncio.wait_for((await self.ready(name)).handshake(model), LIST_SECONDS)

        await asyncio.gather(*(read(*model.partition(":")) for model in models))

    def lane(self, name: str) -> asyncio.Semaphore:
        """Holds the provider's calls to its `max_parallel`."""
        if name not in self._lanes:
            self._lanes[name] = asyncio.Semaphore(spec_of(name, self._settings).max_parallel)
        return self._lanes[name]

    async def close(self) -> None:
        while self._built:
            await self._built.popitem()[1].close()

    def _build(self, name: str) -> Provider:
        spec = spec_of(name, self._settings)
        if not spec.has_credentials:
            raise ProviderError(f"{spec.title} has no key. Set {spec.api_key_env}.")
        module = with_extra(f"clouds.{spec.cloud}", spec) if spec.cloud else lazily(spec.kind)
        provider: Provider = module.Adapter(spec, self._settings)
        return provider
