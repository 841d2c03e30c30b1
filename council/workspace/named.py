"""The files that a user names for the brief: files, folders, globs, standard input and inline texts."""

import glob
import os
from base64 import b64decode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from council.domain import limits
from council.domain.errors import BadInput, TooLarge
from council.domain.pack import CONTEXT, CONVERTED, IMAGE, OLD_COPY, STDIN, FileState, Image, Pack, SavedAs, Source
from council.domain.request import InlineFile
from council.storage.text import decode_file
from council.workspace.documents import Document, Unusable, bytes_of, document_of, image_of, is_image, is_web_page
from council.workspace.project_settings import screen_of
from council.workspace.screen import BINARY, CREDENTIAL, IGNORED, LEADS_OUT, Screen, printable_path
from council.workspace.secrets import is_credential_file, mask, mask_withheld_hunks
from council.workspace.trees import Checkout

MOST_FILES = 5000
MOST_BYTES = 50 * limits.MB
MOST_IMAGES = 20
MOST_IMAGE_BYTES = 15 * limits.MB
_TOO_MANY_IMAGES = f"past the limit of {MOST_IMAGES} images or {limits.size_text(MOST_IMAGE_BYTES)} of them"
_FEWER = "Name only what every seat must read; in a repository, seats look up the rest themselves."


class NamedFiles:
    """Adds each file to `pack.files`, and if it may go, to `pack.sources` (masked) or `pack.images`."""

    def __init__(self, pack: Pack, screen: Screen, checkout: Checkout | None = None) -> None:
        self._pack, self._screen, self._home = pack, screen, checkout
        self._checkouts: dict[Path, Checkout | None] = {}
        self._screens: dict[Checkout, Screen] = {}
        self._labels: set[str] = {file.path for file in pack.files}
        self._size = 0

    def add_inline(self, file: InlineFile, *, as_source: bool = False) -> None:
        label = self._unused(name := printable_path(file.path))
        if reason := self._screen.withholds(file.path):
            self._note(label, "withheld", reason)
        elif file.data is not None:
            self._add_upload(label, name, file.data, as_source=as_source)
        elif (decoded := decode_file(file.text.encode())) and decoded.text:
            self._send(label, Document(decoded))
        else:
            self._note(label, "skipped", "empty" if decoded else BINARY)

    def add_all(self, names: Iterable[str], cwd: Path, stdin: bytes | None, *, artifact: str | None = None) -> None:
        """`-` stands for `stdin`. The `artifact` goes as source."""
        for name in names:
            if name == "-":
                self._add_stdin(stdin)
            else:
                self.add(name, cwd, as_source=name == artifact)

    def add(self, name: str, cwd: Path, *, as_source: bool = False) -> None:
        """A file, a folder or a glob, as it was typed. With `as_source`, HTML is not converted."""
        if name.lower().startswith(("https://", "http://")):
            raise BadInput("Only `-f` on the command line fetches an address. Save the page, and name the file.")
        try:
            self._add_typed(name, cwd.resolve(), as_source)
        except OSError as error:
            raise BadInput(f"Cannot read {printable_path(name)[:200]}: {error.strerror}. Check the path.") from None

    def add_again(self, path: Path, root: Path, *, was_converted: bool) -> None:
        """A file of an earlier council. Nobody named it this time, so one that can no longer be used is skipped."""
        self._add_file(path, root, within=path.parent, as_source=not was_converted)

    def add_old_copy(self, copy: Source | Image) -> None:
        """A new file of the same name replaces it. A new text that has no name only adds to it."""
        name = copy.label.partition(" (")[0]
        if name in (STDIN, CONTEXT) and isinstance(copy, Source):
            if any(source.text == copy.text for source in self._pack.sources):
                return
            copy = copy.model_copy(update={"label": self._unused(name)}) if copy.label in self._labels else copy
        if copy.label in self._labels:
            return
        if reason := self._screen.withholds(copy.label):
            self._note(copy.label, "withheld", reason)
        elif isinstance(copy, Source):
            self._note(copy.label, "sent", OLD_COPY)
            self._pack.sources.append(copy)
        elif self._has_room_for(copy):
            self._note(copy.label, "sent", OLD_COPY)
            self._pack.images.append(copy)
        else:
            self._note(copy.label, "skipped", _TOO_MANY_IMAGES)

    def _unused(self, name: str) -> str:
        label, copies = name, 1
        while label in self._labels:
            label = f"{name} ({(copies := copies + 1)})"
        return label

    def _add_stdin(self, data: bytes | None) -> None:
        try:
            if STDIN not in self._labels:
                self._add_bytes(STDIN, data or b"")
        except Unusable as unusable:
            raise unusable.error("Standard input") from None

    def _add_upload(self, label: str, name: str, encoded: str, *, as_source: bool) -> None:
        try:
            data = b64decode(encoded.encode("ascii").translate(None, b" \t\r\n"), validate=True)
        except ValueError:
            raise BadInput(f"The `data` of {label} is not base64. Encode the file's bytes, or send `text`.") from None
        try:
            self._add_bytes(label, data, as_web_page=not as_source and is_web_page(name, data))
        except Unusable as unusable:
            raise unusable.error(label) from None

    def _add_typed(self, name: str, cwd: Path, as_source: bool) -> None:
        typed = os.path.expanduser(name)  # noqa: PTH111 (this one leaves an unknown ~name alone)
        path = Path(os.path.normpath(cwd / typed))
        if not name.strip():
            raise BadInput("A file's name is empty. Pass a file, a folder or a glob.")
        if os.path.lexists(path) and not path.is_dir():
            self._add_file(path, cwd, within=None, as_source=as_source)
            return
        if path.is_dir():
            base, found = path, [path]
        else:
            base = next(folder for folder in path.parents if folder.is_dir())
            matches = glob.iglob(typed, root_dir=cwd, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute one)
            found = sorted(Path(os.path.normpath(cwd / match)) for match in matches)
        if not found:
            missing = "matches no file" if glob.has_magic(name) else "does not exist"
            raise BadInput(f"{printable_path(name)} {missing}. Check the path; it is taken from {cwd}.")
        files = [file for each in found for file in self._walk(each, base, cwd)]
        if not files:
            raise BadInput(f"{printable_path(name)} holds no files. Name a folder that does, or leave it out.")
        matched = set(found)
        for file in files:
            self._add_file(file, cwd, within=base, is_matched=file in matched)

    def _walk(self, path: Path, base: Path, cwd: Path) -> Iterator[Path]:
        """A folder's files. One that is withheld whole stands for all that it holds."""
        if not path.is_dir() or (path != base and path.is_symlink()) or self._withholds(path, base, cwd):
            yield path
            return
        try:
            children = sorted(child for child in path.iterdir() if child.name != ".git")
        except OSError:
            yield path
            return
        for child in children:
            yield from self._walk(child, base, cwd)

    def _add_file(
        self, path: Path, cwd: Path, *, within: Path | None, as_source: bool = False, is_matched: bool = True
    ) -> None:
        reason = self._withholds(path, within, cwd)
        if reason == IGNORED and within:
            # What a glob finds in an ignored folder is one entry, however many there are.
            ignored = [up for up in path.parents if up.is_relative_to(within) and self._withholds(up, within, cwd)]
            path = ignored[-1] if ignored else path
        label = self._label(path, cwd)
        if label in self._labels:
            return
        if reason:
            self._note(label, "withheld", reason)
            return
        try:
            if within and not path.is_file():
                raise Unusable("not a readable file", "")
            data = bytes_of(path)
            if is_image(data) and not is_matched:  # it cannot be screened, so it goes only when it was asked for
                raise Unusable("an image in a folder; name it to send it", "")
            as_web_page = is_matched and is_web_page(label, data) and not as_source and not self._is_tracked(path)
            self._add_bytes(label, data, as_web_page=as_web_page)
            self._pack.root = str(self._home.root if self._home else cwd)
            self._pack.on_disk.append(label)
        except Unusable as unusable:
            if within is None:
                raise unusable.error(label) from None
            self._note(label, "skipped", unusable.reason)

    def _withholds(self, path: Path, within: Path | None, cwd: Path) -> str | None:
        real = Path(os.path.realpath(path))
        if not path.is_dir() and (is_credential_file(path.as_posix()) or is_credential_file(real.as_posix())):
            return CREDENTIAL
        for spelling in dict.fromkeys([path, real]):
            if checkout := self._checkout_of(spelling):
                inside = spelling.relative_to(checkout.root).as_posix()
                if checkout.target(inside) is None:
                    return LEADS_OUT
                if checkout.ignores(inside):
                    return IGNORED
                if checkout not in self._screens:
                    self._screens[checkout] = screen_of(checkout)
                # The council's own screen may be of another revision, or of a pull request's repository.
                screens = [self._screens[checkout], *[self._screen] * (checkout is self._home)]
                if reason := next(filter(None, (s.withholds(inside + "/" * path.is_dir()) for s in screens)), None):
                    return reason
            elif spelling == path:
                tree = cwd if path.is_relative_to(cwd) and cwd != cwd.parent else within
                if tree and not real.is_relative_to(tree.resolve()):
                    return LEADS_OUT
        return None

    def _checkout_of(self, path: Path) -> Checkout | None:
        """A file of another repository is held to that one's rules."""
        if self._home and path.is_relative_to(self._home.root):
            return self._home
        root = next((folder for folder in [path, *path.parents] if os.path.lexists(folder / ".git")), None)
        if root and root not in self._checkouts:
            checkout = Checkout.find(root)
            self._checkouts[root] = checkout if checkout and checkout.root == root else None
        return self._checkouts[root] if root else None

    def _label(self, path: Path, cwd: Path) -> str:
        """The path as the tree spells it, so that citations of it agree."""
        root = self._home.root if self._home else cwd
        spellings = (path, Path(os.path.realpath(path.parent), path.name))
        label = next((each.relative_to(root) for each in spellings if each.is_relative_to(root)), path)
        return printable_path(label.as_posix()) + "/" * path.is_dir()

    def _is_tracked(self, path: Path) -> bool:
        """HTML in git is source code."""
        checkout = self._checkout_of(path)
        return bool(checkout and checkout.repository.ask("ls-files", "--", f":(literal){path}"))

    def _add_bytes(self, label: str, data: bytes, *, as_web_page: bool = False) -> None:
        if not is_image(data):
            self._send(label, document_of(label, data, as_web_page=as_web_page))
        elif len(self._pack.images) < MOST_IMAGES and self._has_room_for(image := image_of(label, data)):
            self._note(label, "sent", IMAGE)
            self._pack.images.append(image)
        else:
            raise Unusable(_TOO_MANY_IMAGES, "Name fewer.")

    def _has_room_for(self, image: Image) -> bool:
        images = [*self._pack.images, image]
        return len(images) <= MOST_IMAGES and sum(len(each.base64) for each in images) * 3 / 4 <= MOST_IMAGE_BYTES

    def _send(self, label: str, document: Document) -> None:
        decoded, text = document.decoded, document.decoded.text
        self._size += len(text.encode())
        limits.check_size("The text of the files named", self._size, MOST_BYTES, _FEWER)
        state = self._note(label, "sent", CONVERTED if document.is_converted else None)
        state.encoding, state.encoding_doubtful = decoded.guessed_encoding, decoded.doubtful
        saved_as = SavedAs(codec=decoded.codec, bom=decoded.bom, newline=decoded.newline)
        if saved_as != SavedAs() and not document.is_converted:
            self._pack.saved_as[label] = saved_as
        safe = mask(mask_withheld_hunks(text, withholds=self._screen.withholds))
        self._pack.sources.append(Source(kind="file", label=label, text=safe))
        if safe != text:
            self._pack.masked.append(label)

    def _note(self, label: str, state: Literal["sent", "withheld", "skipped"], reason: str | None) -> FileState:
        if len(self._labels) >= MOST_FILES:
            raise TooLarge(f"The files named are over the limit of {MOST_FILES:,}. {_FEWER}")
        self._labels.add(label)
        self._pack.files.append(FileState(path=label, state=state, reason=reason))
        return self._pack.files[-1]
