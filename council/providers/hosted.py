"""What the adapters of HTTP APIs share: the deadline, the retreat from a refused feature, and the final checks."""

import asyncio
import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from types import ModuleType
from typing import Any

import anyio._backends._asyncio  # noqa: F401 (otherwise the first connection imports it)
import httpx2

from council.domain.base import Json
from council.domain.cost import BYTES_PER_TOKEN
from council.providers.abilities import Abilities, abilities_of
from council.providers.answers import schema_request, unwrapped
from council.providers.catalog import window_of
from council.providers.connections import client_options
from council.providers.credentials import credential_variables
from council.providers.failures import ApiError, api_failure, quoted
from council.providers.learning import Learning
from council.providers.served import check_served
from council.providers.spec import DEFAULT_MODEL, ProviderSpec
from council.providers.streams import Completion
from council.providers.wire import Exchange, Prompt, Provider, ProviderError
from council.settings import Settings

HANDSHAKE_SECONDS = 20
SHARED_LOOKUP_SECONDS = 5
NO_LOOKUP = (400, 403, 404, 405, 501)
"""Servers answer an unknown route, or one that this key may not use, in many ways."""
BAD_KEY = re.compile(r"(valid|incorrect|missing)\W+(api.)?key|key\W+(is )?(invalid|not valid|expired)", re.I)
"""Gemini says so under status 400."""
NO_TOOLS = "You have no tools in this call. Answer from what you were given, and say what you could not check."


class Hosted(Provider, ABC):
    sdk: ModuleType
    """The two SDKs name their errors and streams alike."""

    def __init__(self, spec: ProviderSpec, settings: Settings) -> None:
        self.spec, self.settings = spec, settings
        self._lookups: dict[str, asyncio.Task[int | None]] = {}
        self._variables = credential_variables(settings)
        if not (spec.key.isascii() and spec.key.isprintable()):
            raise ProviderError(f"{spec.api_key_env} holds a character that no key has. Copy the key again.")
        try:
            self.client = self._connect(client_options(self.sdk, spec))
        except ProviderError:
            raise
        except Exception as error:  # each credential chain has errors of its own
            why = quoted(str(error), self._variables)
            raise ProviderError(f"{spec.title} cannot be used: {why} Check its credentials and settings.") from None
        window_of(spec, DEFAULT_MODEL)  # imports the price list now, if calls will need it

    @abstractmethod
    def _connect(self, options: Json) -> Any:
        """The SDK's client."""

    @property
    def _api_key(self) -> str | None:
        """None has the SDK look for its own."""
        return self.spec.key or (None if self.spec.is_sdk_default else "none")

    @abstractmethod
    async def _look_up(self, model: str) -> int | None:
        """Asks the API about the model, and gives its window if it tells."""

    async def handshake(self, model: str) -> int | None:
        """Councils that start together share a lookup: the one under way, or one that has just succeeded."""

        async def look_up() -> int | None:
            try:
                async with self._translating(model, HANDSHAKE_SECONDS):
                    return await self._look_up(model)
            except ApiError as error:
                if self._has_no_lookup(model, error):
                    return None
                raise

        def expire(lookup: asyncio.Task[int | None]) -> None:
            if lookup.cancelled() or lookup.exception():
                del self._lookups[model]
            else:
                lookup.get_loop().call_later(SHARED_LOOKUP_SECONDS, self._lookups.pop, model)

        if self.spec.cloud:  # none has a lookup that every caller may use; its credentials were found already
            return None
        if model not in self._lookups:
            self._lookups[model] = asyncio.create_task(look_up())
            self._lookups[model].add_done_callback(expire)
        return await asyncio.shield(self._lookups[model])

    def _has_no_lookup(self, model: str, error: ApiError) -> bool:
        """A gateway may lack the route, and a key the right to use it. A refusal of the model itself names it."""
        if "api.model.read" in error.said:  # the scope that a restricted OpenAI key lacks, under 401 or 403
            return True
        names_the_model = self.spec.served(model) in error.said and "/models" not in error.said
        return error.status in NO_LOOKUP and not names_the_model and not BAD_KEY.search(error.said)

    def _task(self, prompt: Prompt, can: Abilities) -> str:
        """With the schema in words unless it is sure to be enforced: a gateway may drop it and say nothing."""
        is_enforced = "json_schema" in can and not self.spec.is_gateway
        return prompt.task if is_enforced else f"{prompt.task}\n\n{schema_request(prompt.schema)}"

    @abstractmethod
    def _request(self, model: str, prompt: Prompt, history: list[Json], last: bool, can: Abilities) -> Json:
        """The body, with only the features in `can`."""

    @abstractmethod
    async def _read(self, model: str, body: Json, reply: Completion) -> None:
        """Makes the call and fills `reply`. Raises unless the stream ended for a good reason."""

    async def exchange(
        self, model: str, prompt: Prompt, history: list[Json], *, last: bool, on_first_byte: Callable[[], None]
    ) -> Exchange:
        def request(can: Abilities) -> Json:
            if prompt.tools and "tools" not in can:
                return self._request(
                    model, replace(prompt, tools=(), task=f"{prompt.task}\n\n{NO_TOOLS}"), history, True, can
                )
            return self._request(model, prompt, history, last, can)

        spec = self.spec
        learning = Learning(spec, model, abilities_of(spec, model, window_of(spec, model)), request)
        while True:
            try:
                exchange = await self._attempt(model, request(learning.can), prompt, last, Completion(on_first_byte))
                break
            except ApiError as error:
                if not learning.gives_up_a_feature(error):
                    is_final = error.retry == "never" and not error.billed
                    raise (learning.unexplained if is_final else None) or error from None
        learning.succeeded(is_later_turn=bool(history))
        if prompt.tools and "tools" not in learning.can:
            exchange.notices.append(f"{spec.name}:{model} answered without tools, so it read only what it was sent.")
        return exchange

    async def _attempt(self, model: str, body: Json, prompt: Prompt, last: bool, reply: Completion) -> Exchange:
        async with self._translating(model, self.spec.timeout, reply):
            await self._read(model, body, reply)
            notices = check_served(self.spec, model, reply.served_by)
            if reply.tool_calls and not last:
                return Exchange(reply.replay, reply.usage, tool_calls=reply.tool_calls, notices=notices)
            text = None if reply.text is None else unwrapped(reply.text, prompt.schema)
            if text == "":
                raise ProviderError(f"{self.spec.title} gave an empty answer. Try again.", retry="soon")
            return Exchange(reply.replay, reply.usage, text, notices=notices)

    async def close(self) -> None:
        await self.client.close()

    @asynccontextmanager
    async def _translating(self, model: str, seconds: float, reply: Completion | None = None) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except Exception as error:
            failure = self._translated(error, model, seconds)
            if reply and (reply.begun or reply.usage):
                failure.billed, failure.usage = True, reply.usage
                failure.streamed_tokens = int(reply.streamed_bytes / BYTES_PER_TOKEN)
            raise failure from None  # the SDK's error holds the request, and so the key

    def _translated(self, error: Exception, model: str, seconds: float) -> ProviderError:
        title, sdk = self.spec.title, self.sdk
        if isinstance(error, ProviderError):
            return error
        if isinstance(error, TimeoutError):
            remedy = f"Try again, or raise `timeout` under [providers.{self.spec.name}] in config.toml."
            return ProviderError(f"{title} did not finish within {seconds:g} seconds. {remedy}", retry="soon")
        if isinstance(error, sdk.APIStatusError) and error.status_code != 200:
            return api_failure(self.spec, model, error.status_code, error.body, error.response.headers, self._variables)
        why = quoted(str(error.__cause__ or "") or str(error) or type(error).__name__, self._variables)
        if isinstance(error, sdk.APIConnectionError | httpx2.RequestError | OSError):
            place = f"{title} at {self.client.base_url.netloc.decode()}"
            return ProviderError(
                f"The connection to {place} failed: {why} Check the address and the network.", retry="soon"
            )
        if isinstance(error, sdk.APIError):
            return self._stream_error(model, error.body)
        if isinstance(error, ValueError | LookupError | TypeError | AttributeError):
            return ProviderError(f"{title} sent a reply that cannot be read: {why} Check its address.", retry="soon")
        return ProviderError(f"{title} could not be called: {why} Check its credentials and settings.")

    def _stream_error(self, model: str, body: object) -> ProviderError:
        return api_failure(self.spec, model, None, body, {}, self._variables)

    def _unfinished(self, model: str, text: str) -> ProviderError:
        """For a reply that did not end well. `text` is its body, if that held no event."""
        with suppress(ValueError):
            return self._stream_error(model, json.loads(text))
        said = [line for line in text.splitlines() if line and not line.startswith((":", "data:", "event:"))]
        if said:
            return self._stream_error(model, "\n".join(said))
        return ProviderError(f"{self.spec.title}'s reply was cut off before its end. Try again.", retry="soon")

    def _retired(self, model: str, when: str = "") -> ProviderError:
        return ProviderError(f"{self.spec.title} retired {model}{when and f' on {when}'}. Choose another model.")

    def _declined(self, model: str, why: str) -> ProviderError:
        why = quoted(why, self._variables)
        return ProviderError(f"{model} declined to answer: {why} Reword the request, or choose another model.")

    def _stopped(self, model: str, reason: str) -> ProviderError:
        if reason in ("max_tokens", "max_output_tokens", "length"):
            remedy = f"Raise `max_output` under [providers.{self.spec.name}] in config.toml."
            return ProviderError(f"{model} reached its output limit before it finished. {remedy}")
        if reason in ("model_context_window_exceeded", "model_length"):
            return ProviderError(f"{model} ran out of context. Send less, or choose a model with a larger window.")
        if reason == "content_filter":
            return self._declined(model, "the content filter stopped it")
        why = quoted(reason, self._variables)
        return ProviderError(f"{model} stopped before it finished: {why} Try again.", retry="soon")
