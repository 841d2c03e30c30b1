"""The three places that a tree is read from: a checkout, a revision and a tarball."""

import os
import posixpath
import stat
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from council.domain import limits
from council.domain.errors import BadInput
from council.storage.text import decode
from council.workspace.git import Repository
from council.workspace.outline import folders_of
from council.workspace.screen import (
    BINARY,
    IGNORED,
    LEADS_OUT,
    Screen,
    check_tree_size,
    is_inside,
    normal,
    printable_path,
)

Texts = Iterator[tuple[str, str]]
NOT_EXPORTED = "left out of the host's archive by `export-ignore`"


class Checkout:
    """The files on disk: tracked ones and untracked ones that are not ignored, in submodules too."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.root = repository.root

    @classmethod
    def find(cls, cwd: Path) -> Self | None:
        """The one around `cwd`. None outside a repository."""
        repository = Repository.find(cwd)
        return cls(repository) if repository else None

    @cached_property
    def _listing(self) -> tuple[dict[str, tuple[int, bool]], set[str]]:
        files, ignored = {}, set(self.repository.ignored())
        for path in self.repository.files():
            try:
                found = os.lstat(f"{self.root}/{path}")
            except OSError:
                continue  # tracked, and deleted since
            if stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
                files[path] = (found.st_size, stat.S_ISLNK(found.st_mode))
            elif stat.S_ISDIR(found.st_mode):
                inner = Checkout.find(self.root / path)
                if inner and inner.root == self.root / path:
                    inner_files, inner_ignored = inner._listing
                    files |= {f"{path}/{name}": entry for name, entry in inner_files.items()}
                    ignored |= {f"{path}/{name}" for name in inner_ignored}
        return files, ignored

    @property
    def paths(self) -> Collection[str]:
        return self._listing[0].keys()

    def ignores(self, path: str) -> bool:
        return not self._listing[1].isdisjoint([path, *folders_of(f"{path}/")])

    def target(self, path: str) -> str | None:
        """Where a path really is, once links are followed. None when that is out of the tree."""
        real = Path(os.path.realpath(self.root / path))
        inside = normal(real.relative_to(self.root).as_posix()) if real.is_relative_to(self.root) else ".."
        return inside if not inside or is_inside(inside) else None

    def read(self, path: str) -> bytes | None:
        """One file's bytes, to just past the limit. None when it is absent or out of the tree."""
        if self.target(path) is None or not (self.root / path).is_file():
            return None
        try:
            with (self.root / path).open("rb") as file:
                return file.read(limits.CONTEXT_FILE + 1)
        except OSError as error:
            raise BadInput(f"Cannot read {printable_path(path)}: {error.strerror}. Fix its permissions.") from None

    def texts(self, screen: Screen) -> Texts:
        files, ignored = self._listing
        for path in filter(screen.in_scope, ignored):
            screen.leave_out(path, "withheld", screen.withholds(path) or IGNORED)
        admitted = {path: size for path, (size, _) in files.items() if screen.admits(path, size)}
        check_tree_size(len(admitted), sum(admitted.values()))
        return _decoded(self._contents(admitted, screen), screen)

    def _contents(self, paths: Iterable[str], screen: Screen) -> Iterator[tuple[str, bytes | None]]:
        real_folders: dict[str, bool] = {}
        for path in paths:
            # Git still lists the files of a tracked folder that has been replaced by a link.
            folder = posixpath.dirname(path)
            if folder not in real_folders:
                real_folders[folder] = self.target(folder) == folder
            if self._listing[0][path][1] or not real_folders[folder]:
                yield path, _link_note(self.target(path))
                continue
            try:
                with open(f"{self.root}/{path}", "rb", buffering=0) as file:  # noqa: PTH123 (a Path a file is slow)
                    data = file.read()
            except OSError as error:
                screen.leave_out(path, "skipped", f"cannot be read: {error.strerror}")
            else:
                yield path, data


class Revision:
    """The files of a commit, or of the index."""

    def __init__(self, repository: Repository, revision: str) -> None:
        self._repository = repository
        self._blobs = repository.blobs(revision)

    @property
    def paths(self) -> Collection[str]:
        return self._blobs.keys()

    def target(self, path: str) -> str | None:
        """The file that a path's links end at. None when that is out of the tree."""
        return _followed(path, self._link)

    def _link(self, path: str) -> str | None:
        blob = self._blobs.get(path)
        return os.fsdecode(*self._repository.contents([blob])) if blob and blob.is_link else None

    def read(self, path: str) -> bytes | None:
        blob = self._blobs.get(self.target(path) or "")
        if blob is None:
            return None
        limits.check_size(printable_path(path), blob.size, limits.CONTEXT_FILE, "Shorten it.")
        (data,) = self._repository.contents([blob])
        return data

    def texts(self, screen: Screen) -> Texts:
        admitted = {path: blob for path, blob in self._blobs.items() if screen.admits(path, blob.size)}
        check_tree_size(len(admitted), sum(blob.size for blob in admitted.values()))
        contents = zip(admitted.items(), self._repository.contents(admitted.values()), strict=True)
        files = (
            (path, _link_note(_linked(path, os.fsdecode(data))) if blob.is_link else data)
            for (path, blob), data in contents
        )
        return _decoded(files, screen)


class Tarball:
    """The files under a tarball's one top folder. Nothing is unpacked to disk."""

    def __init__(self, file: Path, listed: Collection[str] = ()) -> None:
        """`listed`: the files of its commit. A host's archive lacks those that are marked `export-ignore`."""
        self._file, self._listed = file, listed
        self._members, self._added = dict[str, tarfile.TarInfo](), dict[str, bytes]()
        with _opened(file) as archive:
            for path, member in _members(archive):
                if member.isfile() or member.issym():
                    self._members.setdefault(path, member)

    @property
    def paths(self) -> Collection[str]:
        return self._members.keys()

    @property
    def lacking(self) -> list[str]:
        return sorted(path for path in self._listed if path not in self._members)

    def add(self, files: Mapping[str, bytes]) -> None:
        """Files that it lacks, fetched one by one."""
        for path, data in files.items():
            self._added[path], self._members[path] = data, tarfile.TarInfo(path)
            self._members[path].size = len(data)

    def beginnings(self, paths: Collection[str], most: int) -> Iterator[tuple[str, bytes]]:
        """The first `most` bytes of those of the files that it has, other than links."""
        found = [path for path, member in self._members.items() if path in paths and member.isfile()]
        return ((path, data or b"") for path, data in self._contents(found, most))

    def target(self, path: str) -> str | None:
        """The file that a path's links end at. None when that is out of the tree."""
        return _followed(path, self._link)

    def _link(self, path: str) -> str | None:
        member = self._members.get(path)
        return member.linkname if member and member.issym() else None

    def read(self, path: str) -> bytes | None:
        if (target := self.target(path) or "") not in self._members:
            return None
        limits.check_size(printable_path(path), self._members[target].size, limits.CONTEXT_FILE, "Shorten it.")
        return dict(self._contents([target]))[target]

    def texts(self, screen: Screen) -> Texts:
        for path in self.lacking:
            if screen.admits(path, 0):
                screen.leave_out(path, "skipped", NOT_EXPORTED)
        admitted = {path: member.size for path, member in self._members.items() if screen.admits(path, member.size)}
        check_tree_size(len(admitted), sum(admitted.values()))
        return _decoded(self._contents(admitted), screen)

    def _contents(self, paths: Iterable[str], most: int = -1) -> Iterator[tuple[str, bytes | None]]:
        with _opened(self._file) as archive:
            for path in paths:
                if (link := self._link(path)) is not None:
                    yield path, _link_note(_linked(path, link))
                elif path in self._added:
                    yield path, self._added[path]
                elif file := archive.extractfile(self._members[path]):
                    yield path, file.read(most)


WholeTree = Checkout | Revision | Tarball


@contextmanager
def _opened(tarball: Path) -> Iterator[tarfile.TarFile]:
    try:
        with tarfile.open(tarball) as archive:
            yield archive
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise BadInput("The archive that the code host sent is damaged. Try again.") from error


def _members(archive: tarfile.TarFile) -> Iterator[tuple[str, tarfile.TarInfo]]:
    for count, member in enumerate(archive):
        # What is left out must still be unpacked to be passed, so there is a looser bound on everything.
        check_tree_size(count // 4, (member.offset + member.size) // 4)
        yield member.name.partition("/")[2], member


def _followed(path: str, link_at: Callable[[str], str | None]) -> str | None:
    for _ in range(8):
        if (link := link_at(path)) is None:
            return path
        if (linked := _linked(path, link)) is None:
            break
        path = linked
    return None


def _linked(path: str, link: str) -> str | None:
    target = normal(posixpath.join(posixpath.dirname(path), link))
    return target if not target or is_inside(target) else None


def _link_note(target: str | None) -> bytes | None:
    """A link is never followed: its target is in the tree under its own name, or was kept out for a reason."""
    return None if target is None else f"(a symbolic link to {printable_path(target) or '.'})\n".encode()


def _decoded(files: Iterable[tuple[str, bytes | None]], screen: Screen) -> Texts:
    for path, data in files:
        if data is None:
            screen.leave_out(path, "withheld", LEADS_OUT)
        elif (text := decode(data, bare_cr=False)) is None:
            screen.leave_out(path, "skipped", BINARY)
        else:
            yield path, text
