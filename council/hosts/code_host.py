"""What council needs of a code host."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

from council.domain import limits
from council.hosts.comments import Comment, Posted
from council.hosts.events import HostEvent
from council.hosts.patches import StandIn
from council.hosts.pull_request import CommitStatus, Person, PullDiff, PullRef, PullRequest

STATUS_NAME = "council"


class PullConversation(Protocol):
    """The comments on one pull request."""

    async def posted(self) -> list[Posted]:
        """Our own comments. A key that someone else wrote does not count."""

    async def post_review(self, pull: PullRequest, introduction: str, comments: Sequence[Comment]) -> None:
        """Each comment on its lines. One that has none, or whose lines the host refuses, goes in the review's body."""

    async def set_resolved(self, thread: str, resolved: bool) -> None:
        """Closes one of our threads, or opens it again."""

    async def reply(self, key: str, text: str, thread: str | None) -> None:
        """Answers a comment, in its thread if it has one."""


class CodeHost(Protocol):
    """One pull request on its host. A method fails with `HostError`, or with `BadInput` for what can never work."""

    key: ClassVar[str]
    name: ClassVar[str]
    example_url: ClassVar[str]
    conversation: PullConversation

    def __init__(self, ref: PullRef) -> None:
        """With the address and the credentials that the environment holds."""

    @classmethod
    def parse(cls, url: str) -> PullRef | None:
        """None unless this host writes its pull requests' addresses so."""

    @classmethod
    def numbered(cls, project: str, number: int) -> PullRef | None:
        """For a project, such as `github.com/acme/shop`. None unless it is on the site of the configured API."""

    @classmethod
    def is_genuine(cls, proof: str, body: bytes, secret: str) -> bool:
        """Whether a webhook's delivery comes from someone who knows the secret."""

    @classmethod
    def read_event(cls, name: str, payload: Any) -> HostEvent:
        """Raises `KeyError`, `TypeError`, `AttributeError` or `ValueError` if the payload is not that event's."""

    async def close(self) -> None:
        """Releases connections."""

    async def fetch(self) -> PullRequest:
        """As it is now."""

    async def diff(self, pull: PullRequest, stand_in: StandIn | None = None) -> PullDiff:
        """The change between the commits in `pull`, and never that of a later push."""

    async def paths(self, revision: str) -> set[str] | None:
        """Every file of a commit. None if there are too many to list."""

    async def files(self, revision: str, paths: Iterable[str], most: int | None = None) -> Mapping[str, bytes]:
        """Those of the files that exist in a commit, or on a branch. A longer one is cut at `most` bytes, or else just
        past the limit on a file, so that its reader can tell."""

    async def save_tree(self, revision: str, target: Path, limit: int = limits.SNAPSHOT) -> None:
        """Writes a commit or a branch as a gzipped tar with one top folder, whole or not at all."""

    async def may_write(self, person: Person) -> bool:
        """Whether they can push to the repository."""

    async def labellers(self) -> Mapping[str, Person]:
        """Who last added each label."""

    def lines_url(self, commit: str, path: str, first: int | None, last: int | None) -> str:
        """The page that shows these lines."""

    async def write_section(self, markdown: str) -> None:
        """Reads the description just before writing it, so that the author's edits during the review survive."""

    async def status_history(self, commit: str) -> list[tuple[str, str]]:
        """The description and the link of each `council` status that the commit has had, for any pull request."""

    async def set_status(self, commit: str, status: CommitStatus) -> None:
        """Writes nothing if the commit has that status already."""
