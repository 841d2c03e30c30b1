"""What every adapter takes and gives."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from council.domain.base import Json
from council.domain.cost import Usage
from council.workspace.tool import Tool


@dataclass(frozen=True)
class PromptImage:
    caption: str
    """Goes just before the image, so that a seat can cite it."""
    media_type: str
    base64: str = field(repr=False)
    tokens: int

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class Prompt:
    """In the order sent. All before `task` is the same for the seats of a round, and is cached."""

    tools: Sequence[Tool]
    rules: str
    shared: str
    task: str
    schema: Json
    """Closed objects, every field required, no `$ref`. It may carry `maxItems`, `minimum` and the like."""
    effort: Literal["low", "medium", "high"] = "medium"
    copy_tree: Callable[[Path], Awaitable[None]] | None = None
    """Fills a folder with the snapshot, for a command seat, which reads with tools of its own."""
    images: Sequence[PromptImage] = ()
    """They go before `shared`. Empty for a model that sees none."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be broken."""


@dataclass(frozen=True)
class Exchange:
    """One call that ended well: tool calls to run, or the answer's text."""

    replay: list[Json]
    """What to append to the history, in the provider's own form."""
    usage: Usage | None
    text: str | None = None
    """None with no tool calls: the model has finished reading, and the next call must be the last."""
    tool_calls: list[ToolCall] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What the council's record should say of this call, such as which model really answered."""


class ProviderError(Exception):
    """Every SDK's and process's failure, translated once. The message is for the user and holds no key."""

    def __init__(
        self,
        message: str,
        *,
        retry: Literal["never", "soon", "rate_limit"] = "never",
        retry_after: float | None = None,
        billed: bool = False,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.retry_after = retry_after
        self.billed = billed or usage is not None
        """Whether the model had begun to work, so that the call counts against the cap."""
        self.usage = usage
        self.streamed_tokens = 0
        """An estimate of the output that had arrived when the stream broke off."""


class Provider(Protocol):
    async def handshake(self, model: str) -> int | None:
        """Proves the model reachable without generating anything. Gives its window, if the API tells."""

    async def exchange(
        self, model: str, prompt: Prompt, history: list[Json], *, last: bool, on_first_byte: Callable[[], None]
    ) -> Exchange:
        """One call. `history` follows the prompt and is only ever appended to. `last` bars further tool calls."""

    def tool_results(self, results: Sequence[tuple[ToolCall, str]]) -> list[Json]:
        """The history items that answer these tool calls."""

    def user_says(self, text: str) -> list[Json]:
        """The history items for one more message from us."""
        return [{"role": "user", "content": text}]

    async def close(self) -> None: ...
