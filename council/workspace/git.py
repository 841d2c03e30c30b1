"""Git, read the same way whatever the user's configuration says."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

from council.domain import limits
from council.domain.errors import BadInput
from council.storage.text import decode

INDEX = ":"
"""In place of a revision: what is staged."""

_CONFIG = (
    "color.ui=false",
    "color.diff=false",
    f"core.bigFileThreshold={limits.DIFF}",  # to compare a larger file, git takes up to 20 times its size in memory
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "diff.algorithm=myers",
    "diff.context=3",
    "diff.dstPrefix=b/",
    "diff.interHunkContext=0",
    "diff.mnemonicPrefix=false",
    "diff.noprefix=false",
    f"diff.orderFile={os.devnull}",
    "diff.relative=false",
    "diff.renames=true",
    "diff.srcPrefix=a/",
    "diff.submodule=short",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "submodule.recurse=false",
)
# The other GIT_ variables, which a hook sets, would point git at another repository or index.
_KEPT_VARIABLES = ("GIT_CONFIG", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")
_REMOTE = re.compile(r"(?:[a-z+]+://(?:.*@)?([^/:@]+)(?::\d*)?/|(?!\w+://)(?:[^/]*@)?([^/:@]{2,}):)([^?#]+)", re.I)


class GitError(BadInput):
    """Git is missing, or refused. The message holds its words."""


def _command(args: Sequence[str]) -> list[str]:
    if args and args[0] in ("diff", "show", "log"):
        args = [args[0], "--no-ext-diff", "--no-textconv", "--no-color", *args[1:]]
    return ["git", "--no-pager", *(word for setting in _CONFIG for word in ("-c", setting)), *args]


def _environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT_VARIABLES)}
    return kept | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


def run_git(
    root: Path, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,), env: dict[str, str] | None = None
) -> bytes:
    """Git's output, or `GitError` when its exit code is not in `ok`."""
    try:
        done = subprocess.run(
            _command(args), cwd=root, env=_environment() | (env or {}), input=stdin, capture_output=True
        )
    except OSError as error:
        raise GitError(f"Cannot run git in {root}: {error.strerror}. Check that git is installed.") from None
    if done.returncode not in ok:
        raise GitError(f"`git {args[0]}` failed: {done.stderr.decode(errors='replace').strip()[:500]}")
    return done.stdout


@contextmanager
def git_output(root: Path, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> Iterator[IO[bytes]]:
    """Git's output as it comes, for a reader that may stop short of its end."""
    with TemporaryFile() as given, TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        whole = _environment() | (env or {})
        with subprocess.Popen(
            _command(args), cwd=root, env=whole, stdin=given, stdout=subprocess.PIPE, stderr=errors
        ) as git:
            assert git.stdout
            try:
                yield git.stdout
            except BaseException:
                git.kill()
                raise
        if git.returncode:
            errors.seek(0)
            raise GitError(f"`git {args[0]}` failed: {errors.read(500).decode(errors='replace').strip()}")


def split_names(output: bytes) -> list[str]:
    """The names in the output of a command run with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _named_index(cwd: Path, git_dir: Path) -> Path | None:
    """`git commit -a` and `git commit PATH` name their index to a hook. It is of no use in another repository."""
    named = os.environ.get("GIT_INDEX_FILE")
    if not named or not (index := Path(named).resolve()).is_file():
        return None
    belongs_to_none = not (index.parent / "HEAD").exists()
    return index if index.parent == git_dir.resolve() or (belongs_to_none and cwd.samefile(".")) else None


def normalise_origin(url: str) -> str | None:
    """`github.com/owner/name` for every way of writing that remote. None for a folder."""
    found = _REMOTE.match(url.strip())
    if not found:
        return None
    host = (found[1] or found[2]).lower().removeprefix("www.").replace("ssh.github.com", "github.com")
    path = found[3].strip("/").removesuffix(".git")
    return f"{host}/{path.lower()}"


@dataclass(frozen=True, slots=True)
class Blob:
    """A file of a revision or of the index."""

    id: str
    size: int
    is_link: bool


@dataclass(frozen=True)
class Repository:
    root: Path
    common_dir: Path
    index: Path | None = None
    """In a hook, the index of the commit being made, where git has set one apart for it."""

    @classmethod
    def find(cls, cwd: Path) -> Self | None:
        """The working tree around `cwd`. None outside one, or with no git."""
        try:
            asked = ("--show-toplevel", "--git-common-dir", "--absolute-git-dir")
            found = os.fsdecode(run_git(cwd, "rev-parse", *asked)).splitlines()
        except GitError as error:
            if "dubious ownership" in str(error):
                raise
            return None
        return cls(Path(found[0]).resolve(), (cwd / found[1]).resolve(), _named_index(cwd, Path(found[2])))

    @property
    def environment(self) -> dict[str, str]:
        """For the commands that read the index."""
        return {"GIT_INDEX_FILE": str(self.index)} if self.index else {}

    def ask(self, *args: str) -> str | None:
        """A short answer, or None when git has none."""
        try:
            return os.fsdecode(run_git(self.root, *args)).strip() or None
        except GitError:
            return None

    @cached_property
    def origin(self) -> str | None:
        return normalise_origin(self.ask("remote", "get-url", "origin") or "")

    @property
    def project(self) -> str:
        return self.origin or str(self.common_dir)

    @property
    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def branch(self) -> str | None:
        """None on a detached head."""
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    @property
    def main_root(self) -> Path:
        """The main worktree. A submodule, or a worktree of a bare repository, is its own."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.root

    def commit(self, revision: str) -> str | None:
        """The id of the commit that `revision` names, if there is one."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def subjects(self, count: int, revision: str = "HEAD") -> list[str]:
        output = run_git(self.root, "log", f"-{count}", "--format=%s", revision, "--", ok=(0, 128))
        return (decode(output) or "").splitlines()

    def first_commit_time(self) -> int | None:
        """Seconds since the epoch. A shallow clone knows only its oldest commit."""
        times = self.ask("log", "--first-parent", "--max-parents=0", "--format=%at", "HEAD", "--")
        return min(map(int, times.split())) if times else None

    def files(self) -> list[str]:
        """Tracked files, and untracked ones that are not ignored. A submodule is one entry."""
        listed = run_git(
            self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", env=self.environment
        )
        return sorted({name.rstrip("/") for name in split_names(listed)})

    def ignored(self) -> list[str]:
        """What the ignore rules keep out. A wholly ignored folder is one entry, ending in a slash."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        names = split_names(run_git(self.root, "ls-files", "-z", *options, env=self.environment))
        # Git also lists a folder that merely holds nothing else, followed by what is ignored in it.
        after = [*names[1:], ""]
        return [n for n, then in zip(names, after, strict=False) if not (n.endswith("/") and then.startswith(n))]

    def blobs(self, revision: str) -> dict[str, Blob]:
        """The files of a revision, or of `INDEX`, by path."""
        if revision == INDEX:
            output = run_git(self.root, "ls-files", "-z", "--stage", env=self.environment)
            rows = [row.split("\t", 1) for row in split_names(output)]
            staged = [(path, *head.split()[:2]) for head, path in rows if not head.startswith("160000")]
            ids = "".join(f"{id_}\n" for _, _, id_ in staged).encode()
            sizes = run_git(self.root, "cat-file", "--batch-check=%(objectsize)", stdin=ids).splitlines()
            listed = [(*entry, size.decode()) for entry, size in zip(staged, sizes, strict=True)]
        else:
            output = run_git(self.root, "ls-tree", "-r", "-z", "--long", "--end-of-options", revision)
            rows = [row.split("\t", 1) for row in split_names(output)]
            listed = [(path, mode, id_, size) for head, path in rows for mode, _, id_, size in [head.split()]]
        return {path: Blob(id_, int(size), mode == "120000") for path, mode, id_, size in listed if size.isdigit()}

    def contents(self, blobs: Iterable[Blob]) -> Iterator[bytes]:
        """The bytes of each blob, one at a time, from one process."""
        return self.beginnings([blob.id for blob in blobs], limits.SNAPSHOT)

    def beginnings(self, ids: Sequence[str], most: int) -> Iterator[bytes]:
        """The first `most` bytes of each object."""
        if not ids:
            return
        asked = "".join(f"{id_}\n" for id_ in ids).encode()
        with git_output(self.root, "cat-file", "--batch=%(objectsize)", "--buffer", stdin=asked) as output:
            for _ in ids:
                if not (header := output.readline().strip()).isdigit():
                    raise GitError(f"Git cannot read a file's content in {self.root}. Check it with `git fsck`.")
                data = output.read(min(int(header), most))
                for left in range(int(header) + 1 - len(data), 0, -limits.MB):
                    output.read(min(left, limits.MB))
                yield data
