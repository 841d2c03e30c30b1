"""What a call has brought so far, kept outside its reader so that a failure still knows its cost."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any, cast

import httpx2

from council.domain.base import Json
from council.domain.cost import Usage
from council.domain.limits import MB
from council.providers.answers import is_whole_object
from council.providers.wire import ToolCall

MOST_KEPT = 10 * MB


@dataclass
class Completion:
    on_first_byte: Callable[[], None]
    begun: bool = False
    usage: Usage | None = None
    streamed_bytes: int = 0
    """Of text, thought and tool input. A stream reports their tokens only at its end."""
    served_by: str | None = None
    text: str | None = ""
    """None when the model has finished reading and was not asked for the answer."""
    tool_calls: list[ToolCall] = field(default_factory=list)
    replay: list[Json] = field(default_factory=list)

    def begin(self) -> None:
        if not self.begun:
            self.begun = True
            self.on_first_byte()

    def count_streamed(self, *pieces: str) -> None:
        self.streamed_bytes += sum(len(piece.encode(errors="replace")) for piece in pieces)


async def read_whole(create: Any, arguments: Json, reply: Completion) -> str:
    """The body of a call that asks for no stream."""
    try:
        async with create(**arguments) as response:
            return str(await response.text())
    except asyncio.CancelledError:
        reply.begun = True  # at the deadline the model was at work, though nothing had come
        raise


def object_in(body: str) -> Json:
    """A reply that came whole, as it may also from a server that was asked for a stream. Empty if there is none."""
    whole: Json = json.loads(body, strict=False) if is_whole_object(body) else {}
    return whole["data"] if isinstance(whole.get("data"), dict) else whole  # some gateways add an envelope


def count(tokens: Any) -> int:
    """Servers also send null and strings."""
    return int(tokens or 0)


class Tap(httpx2.AsyncByteStream):
    """Keeps what the SDKs' stream readers drop: a body that holds no event, and the closing `[DONE]`."""

    def __init__(self, response: httpx2.Response, reply: Completion) -> None:
        self._headers, self._reply = response.headers, reply
        self._stream, response.stream = cast(httpx2.AsyncByteStream, response.stream), self
        self._head, self._tail = bytearray(), b""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            if not self._reply.begun and len(self._head) < MOST_KEPT:
                self._head += chunk
            self._tail = (self._tail + chunk)[-64:]
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()

    @property
    def is_done(self) -> bool:
        return self._tail.rstrip().endswith(b"[DONE]")

    @property
    def body(self) -> str:
        return httpx2.Response(200, headers=self._headers, content=bytes(self._head)).text
