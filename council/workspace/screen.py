"""Which files may reach a seat. The same rules hold for a checkout, a revision, a tarball and named files."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from council.domain import limits
from council.domain.errors import BadInput, TooLarge
from council.domain.pack import FileState
from council.domain.unread import EXCLUDED
from council.workspace.attributes import LinguistMarks
from council.workspace.file_kinds import is_named_as_binary
from council.workspace.ignore_patterns import matcher
from council.workspace.outline import folders_of
from council.workspace.secrets import is_credential_file

CREDENTIAL = "a credential file"
IGNORED = "ignored by git"
LEADS_OUT = "a link that leads out of the tree"
BINARY = "binary"
OVERSIZED = f"over {limits.size_text(limits.CONTEXT_FILE)}"

_NARROW = "Narrow it with --scope or `exclude` in .council.toml, or pass --no-repo."
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_ESCAPES = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(?:^|[/\\])(?:\.\.?|\.git|)(?:[/\\]|\Z)", re.I)


def is_inside(path: str) -> bool:
    """Whether a path stays in the folder that it is joined to, and out of git's own."""
    return not _ESCAPES.search(path)


def printable_path(path: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", path)


def normal(path: str) -> str:
    """A relative path as the tree spells it. The root is the empty string."""
    path = posixpath.normpath(path)
    return "" if path == "." else path


def check_tree_size(files: int, size: int) -> None:
    if files > limits.SNAPSHOT_FILES:
        raise TooLarge(f"The repository is over the limit of {limits.SNAPSHOT_FILES:,} files. {_NARROW}")
    limits.check_size("The repository's text", size, limits.SNAPSHOT, _NARROW)


class Screen:
    """Judges paths relative to the root, and notes in `left_out` what it keeps out of the tree."""

    def __init__(
        self,
        scope: Iterable[str] = (),
        exclude: Sequence[str] = (),
        read: Callable[[str], bytes | None] = lambda _: None,
    ) -> None:
        """`read` gives a file of the revision whose rules apply."""
        self._marks = LinguistMarks(read)
        self._scope = tuple(f"{normal(path)}/".removeprefix("/") for path in scope) or ("",)
        self._excludes = _matcher(exclude)
        self._left_out: dict[str, FileState] = {}

    @property
    def left_out(self) -> list[FileState]:
        return list(self._left_out.values())

    def in_scope(self, path: str) -> bool:
        return f"{path}/".startswith(self._scope)

    def withholds(self, path: str) -> str | None:
        """Why this path must stay home, if it must."""
        if is_credential_file(path):
            return CREDENTIAL
        return EXCLUDED if self._excludes(path) else None

    def marks(self, path: str) -> str | None:
        """Why nobody need read it: it is generated or vendored. A seat's tools still can."""
        return self._marks.reason(path) if is_inside(path) else None

    def admits(self, path: str, size: int) -> bool:
        """Whether the file is worth reading for the tree."""
        if not self.in_scope(path):
            return False
        if reason := self.withholds(path):
            folders = folders_of(path)[1:] if reason == EXCLUDED else []
            self.leave_out(next(filter(self._excludes, folders), path), "withheld", reason)
        elif _UNPRINTABLE.search(path) or not is_inside(path):
            self.leave_out(path, "skipped", "its name cannot be used")
        elif size > limits.CONTEXT_FILE:
            self.leave_out(path, "skipped", OVERSIZED)
        elif is_named_as_binary(path):  # so that a repository's images count toward no limit
            self.leave_out(path, "skipped", BINARY)
        else:
            return True
        return False

    def leave_out(self, path: str, state: Literal["withheld", "skipped"], reason: str) -> None:
        if path not in self._left_out:
            self._left_out[path] = FileState(path=printable_path(path), state=state, reason=reason)


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    try:
        return matcher(*patterns)
    except ValueError as error:
        raise BadInput(f".council.toml: `exclude` takes patterns as in .gitignore. {error}.") from None
