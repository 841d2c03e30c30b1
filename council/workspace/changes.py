"""A repository's own change, read without writing to it."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from council.domain.change import Change, ChangedFile
from council.domain.errors import BadInput
from council.domain.unread import GENERATED
from council.workspace.binary_recheck import MOST_BYTES, is_called_binary, reread
from council.workspace.diff_limit import check_diff_size, read_within_limit
from council.workspace.diffs import SUBMODULE, keeps_generated_mark, read_change
from council.workspace.git import INDEX, Repository, git_output, run_git, split_names
from council.workspace.revisions import Ends, branch_ends
from council.workspace.screen import printable_path
from council.workspace.secrets import mask

_DIFF = ("diff", "--ignore-submodules=none")
_PATCH = ("--find-renames", "--unified=3", "--indent-heuristic")
_MOST_SUBJECTS = 100
_HEADER_BYTES = 4000
_SUBMODULE_MODE = "160000"


class TreeEntry(NamedTuple):
    """A path at one end of the change."""

    mode: str = "000000"
    id: str = ""

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


def git_change(
    repository: Repository,
    *,
    base: str | None = None,
    staged: bool = False,
    ends: Ends | None = None,
    is_unwanted: Callable[[str], bool] = lambda _: False,
) -> Change:
    """The change between `ends`, or else the branch's. The working tree comes with its untracked files.

    `is_unwanted` tells the files that nobody will read, which count towards no limit.
    """
    ends = ends or branch_ends(repository, base, staged=staged)
    if ends.end == INDEX and run_git(repository.root, "ls-files", "--unmerged", env=repository.environment):
        raise BadInput("A merge has unresolved conflicts. Resolve and stage them, or review without --staged.")
    head = repository.commit("HEAD") if ends.end in (None, INDEX) else ends.end
    change = Change(files=Comparison(repository, ends, is_unwanted).files(), base=ends.start, head=head)
    if head and ends.start != head:
        commits = f"{ends.start}..{head}" if ends.start else head
        log = run_git(repository.root, "log", "--reverse", f"-{_MOST_SUBJECTS}", "--format=%s", commits, "--")
        change.subjects = mask(log.decode(errors="replace")).splitlines()
    return change


class Comparison:
    """Git's diff, and what it leaves out: text that it calls binary, and the insides of submodules."""

    def __init__(self, repository: Repository, ends: Ends, is_unwanted: Callable[[str], bool]) -> None:
        self._repository, self._root, self._ends, self._is_unwanted = repository, repository.root, ends, is_unwanted
        self._before: dict[str, TreeEntry] = {}
        self._after: dict[str, TreeEntry] = {}

    def files(self) -> list[ChangedFile]:
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        untracked = (
            [] if self._ends.end else split_names(run_git(self._root, *others, env=self._repository.environment))
        )
        files = self._diff([name for name in untracked if not name.endswith("/")])
        # A name that is not UTF-8 is spelled otherwise in the diff, and such a file stays as the diff gave it.
        known = [file for file in files if file.path in self._after]
        wanted = [file for file in known if not all(map(self._is_unwanted, file.names))]
        reread(self._versions([file for file in wanted if is_called_binary(file)]))
        self._skip_generated([file for file in known if file.kind == "modified" and file.state != "withheld"])
        size = sum(len(file.hunks) for file in files)
        for pointer in (file for file in wanted if file.reason == SUBMODULE):
            files += (inner := self._inside(pointer))
            check_diff_size(size := size + sum(len(file.hunks) for file in inner))
        return files + [
            ChangedFile(path=printable_path(name), kind="added", state="skipped", reason="a git repository of its own")
            for name in untracked
            if name.endswith("/")
        ]

    def _diff(self, untracked: list[str]) -> list[ChangedFile]:
        start, end = self._ends.start or _empty(self._root, "tree"), self._ends.end
        compared = ["--cached", start, "--"] if end == INDEX else [start, *filter(None, [end]), "--"]
        with TemporaryDirectory() as folder:
            env = _scratch_index(self._repository, Path(folder), untracked)
            with git_output(self._root, *_DIFF, *_PATCH, *compared, env=env) as output:
                diff = read_within_limit(output, self._is_unwanted)
            raw = ("--raw", "-z", "--no-abbrev", "--no-renames")
            listing = split_names(run_git(self._root, *_DIFF, *raw, *compared, env=env))
        for facts, path in zip(listing[::2], listing[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = facts.removeprefix(":").split()
            self._before[path], self._after[path] = TreeEntry(old_mode, old_id), TreeEntry(new_mode, new_id)
        return read_change(diff).files

    def _versions(self, files: list[ChangedFile]) -> Iterator[tuple[ChangedFile, bytes, bytes]]:
        before = self._stored([self._before.get(file.old_path or file.path, TreeEntry()) for file in files], MOST_BYTES)
        after = (
            self._stored([self._after[file.path] for file in files], MOST_BYTES)
            if self._ends.end
            else (self._on_disk(file.path) for file in files)
        )
        return zip(files, before, after, strict=True)

    def _stored(self, versions: list[TreeEntry], most: int) -> Iterator[bytes]:
        contents = self._repository.beginnings([version.id for version in versions if version.is_file], most)
        return (next(contents) if version.is_file else b"" for version in versions)

    def _on_disk(self, path: str) -> bytes:
        if not self._after[path].is_file:
            return b""
        with (self._root / path).open("rb") as file:
            return file.read(MOST_BYTES)

    def _skip_generated(self, files: list[ChangedFile]) -> None:
        """The diff shows a file's mark only when the change is near it."""
        sent = [file for file in files if file.hunks]
        for file, data in zip(sent, self._stored([self._before[f.path] for f in sent], _HEADER_BYTES), strict=True):
            if keeps_generated_mark(file, data.decode(errors="replace").split("\n")):
                file.leave_out("skipped", GENERATED)

    def _inside(self, pointer: ChangedFile) -> list[ChangedFile]:
        """A submodule's own changes. If its commits are not at hand, its pointer stays unread."""
        folder, before = self._root / pointer.path, self._before.get(pointer.old_path or pointer.path, TreeEntry())
        inner = Repository.find(folder) if folder.is_dir() else None
        start = before.id if before.mode == _SUBMODULE_MODE else None
        end = self._after[pointer.path].id if self._ends.end else None
        if (
            not inner
            or inner.root != folder
            or before.is_file
            or not all(map(inner.commit, filter(None, (start, end))))
        ):
            return []
        files = Comparison(inner, Ends(start, end), lambda path: self._is_unwanted(f"{pointer.path}/{path}")).files()
        for file in files:
            file.path, file.old_path = (
                f"{pointer.path}/{file.path}",
                file.old_path and f"{pointer.path}/{file.old_path}",
            )
        pointer.state, pointer.reason, pointer.note = "sent", None, "a submodule, whose changed files are listed too"
        return files


def _scratch_index(repository: Repository, folder: Path, untracked: list[str]) -> dict[str, str]:
    """The environment in which git uses a copy of the index, which it may refresh as it likes."""
    root = repository.root
    named = run_git(root, "rev-parse", "--git-path", "index", env=repository.environment)
    index = root / os.fsdecode(named).removesuffix("\n")
    if index.exists():
        shutil.copy2(index, folder / "index")  # git compares the index's own time with those of the files
    env = {"GIT_INDEX_FILE": str(folder / "index")}
    if untracked:
        # An entry with no recorded times makes git read the file, and unlike `git add` stores no object.
        blob = _empty(root, "blob")
        entries = os.fsencode("".join(f"100644 {blob}\t{name}\0" for name in untracked))
        run_git(root, "-c", "core.splitIndex=false", "update-index", "-z", "--index-info", stdin=entries, env=env)
    return env


def _empty(root: Path, kind: str) -> str:
    return run_git(root, "hash-object", "-t", kind, "--stdin").decode().strip()
