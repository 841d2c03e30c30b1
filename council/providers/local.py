"""A model on the worker's own machine, run by mistralrs in a child process."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from council.domain.base import Json
from council.domain.cost import Usage
from council.domain.errors import CouncilError
from council.domain.limits import MB
from council.providers.answers import schema_request
from council.providers.bounds import CAPABLE, TINY, bounded
from council.providers.credentials import child_environment
from council.providers.failures import quoted
from council.providers.spec import ProviderSpec
from council.providers.weights import download
from council.providers.wire import Exchange, Prompt, Provider, ProviderError, ToolCall
from council.settings import Settings
from council.workspace.processes import tethered
from council.workspace.search_paths import own_imports

OUTPUT_TOKENS = 8000
TUNING = {
    "CANDLE_BARRIER_POOL_SPIN_LIMIT": "0",  # threads that spin are several times slower on a busy machine
    "HF_HUB_OFFLINE": "1",
}


class Adapter(Provider):
    """Keeps one model in memory, with its prefix cache, until another is asked for or a call is dropped."""

    def __init__(self, spec: ProviderSpec, settings: Settings) -> None:
        self._spec, self._settings = spec, settings
        self._turn = asyncio.Lock()
        self._running = AsyncExitStack()
        self._loaded: tuple[str, Process] | None = None

    async def handshake(self, model: str) -> int | None:
        if not (self._loaded and self._loaded[0] == model):
            async with self._engine(model):
                pass
        return None

    async def exchange(
        self, model: str, prompt: Prompt, history: list[Json], *, last: bool, on_first_byte: Callable[[], None]
    ) -> Exchange:
        tiny = self._spec.facts(model).get("tiny", False)
        # A tiny model would spend seconds reading the schema, and learn nothing from it.
        asked = (prompt.shared, prompt.task, "" if tiny else schema_request(prompt.schema))
        messages = [{"role": "user", "content": "\n\n".join(filter(None, (prompt.rules, *asked)))}, *history]
        request = {
            "messages": messages,
            "schema": bounded(prompt.schema, TINY if tiny else CAPABLE),
            "max_tokens": self._spec.max_output or OUTPUT_TOKENS,
        }
        async with self._engine(model) as engine, asyncio.timeout(self._spec.timeout):
            on_first_byte()
            assert engine.stdin
            engine.stdin.write(json.dumps(request).encode() + b"\n")
            reply = await _reply_of(engine, model)
        usage = Usage(**reply["usage"])
        if reply["stop"] != "stop":
            raise ProviderError(
                f"{model} ran out of room before it finished. Send less, or use another model.", usage=usage
            )
        return Exchange([{"role": "assistant", "content": reply["text"]}], usage, reply["text"])

    def tool_results(self, results: Sequence[tuple[ToolCall, str]]) -> list[Json]:
        return []

    async def close(self) -> None:
        self._loaded = None
        await self._running.aclose()

    @asynccontextmanager
    async def _engine(self, model: str) -> AsyncIterator[Process]:
        async with self._turn:
            try:
                if not (self._loaded and self._loaded[0] == model and self._loaded[1].returncode is None):
                    self._loaded = model, await self._start(model)
                yield self._loaded[1]
            except BaseException as error:
                await self.close()  # the only way to stop it in mid-prompt
                if isinstance(error, TimeoutError):
                    remedy = (
                        f"Use a smaller model, or raise `timeout` under [providers.{self._spec.name}] in config.toml."
                    )
                    late = f"{model} did not finish within {self._spec.timeout:g} seconds. {remedy}"
                    raise ProviderError(late, billed=True) from None
                raise

    async def _start(self, model: str) -> Process:
        try:
            path = await asyncio.to_thread(download, model)
        except CouncilError as error:
            raise ProviderError(str(error)) from None
        await self.close()
        argv = [sys.executable, "-P", "-m", "council.providers.engine", str(path)]
        env = TUNING | child_environment(self._settings) | own_imports()
        engine = await self._running.enter_async_context(
            tethered(argv, env=env, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=10 * MB)
        )
        async with asyncio.timeout(self._spec.timeout):
            await _reply_of(engine, model)
        return engine


async def _reply_of(engine: Process, model: str) -> Json:
    assert engine.stdout
    with suppress(ValueError):
        reply: Json = json.loads(await engine.stdout.readline())
        if "error" in reply:
            raise ProviderError(f"{model} could not be run: {quoted(reply['error'], ())} Try another model.")
        return reply
    raise ProviderError(f"The process running {model} died, perhaps out of memory. Try a smaller model.", retry="soon")
