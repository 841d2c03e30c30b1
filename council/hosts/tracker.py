"""What a council needs of an issue tracker."""

from typing import Annotated, Protocol

from pydantic import Field, StringConstraints

from council.domain.base import Model
from council.domain.findings import FindingType
from council.domain.pack import Source
from council.domain.shortening import clipped

MOST_NAMED = 10
MOST_READY = 15
MOST_MEMORIES = 30
SOURCE_CHARACTERS = 6_000
Key = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]


class TrackerItem(Model):
    """Something to file. Its title and body may be model text: each tracker makes them harmless."""

    key: Key
    """Identifies the item for good: `digest(…, length=16)`."""
    other_keys: list[Key] = []
    """Under which it may have been filed before, as a fault that shows in several places may."""
    title: str
    body: str = ""
    type: FindingType = "task"
    priority: int = Field(2, ge=0, le=4)

    def headline(self, length: int) -> str:
        """The title as one printable line, which every tracker demands."""
        line = " ".join("".join(c if c.isprintable() else " " for c in self.title).split()) or "Untitled"
        return clipped(line, length)


class Recalled(Model):
    sources: list[Source] = []
    """The items that the request names, then memories, then ready items. Not yet masked."""
    named: list[str] = []
    """The ids of the named items that exist."""


class Tracker(Protocol):
    """Every method fails with `HostError` only, and is safe to repeat after any failure."""

    async def file(self, item: TrackerItem) -> str:
        """The id of the item with one of these keys, open or closed. It is created if there is none."""

    async def comment(self, item_id: str, key: str, text: str) -> None:
        """Comments on an item, unless it has a comment with this key."""

    async def recall(self, request_text: str) -> Recalled:
        """What the tracker knows that may bear on a request, within a bounded size."""

    async def close(self) -> None:
        """Releases connections."""


def source(label: str, text: str) -> Source:
    return Source(kind="tracker", label=label, text=truncated(text.strip(), SOURCE_CHARACTERS))


def truncated(text: str, length: int) -> str:
    """At most `length` characters, which say so when some were left out."""
    notice = "\n\n[The rest is left out.]"
    return text if len(text) <= length else text[: length - len(notice)] + notice
