"""The files in which a team keeps its rules, and those that a CLAUDE.md imports."""

import os
import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from markdown_it import MarkdownIt

from council.domain import limits
from council.domain.errors import TooLarge
from council.domain.pack import Source
from council.storage.text import decode, decode_file
from council.workspace.outline import folders_of
from council.workspace.screen import BINARY, IGNORED, LEADS_OUT, OVERSIZED, Screen, is_inside, normal, printable_path
from council.workspace.secrets import mask
from council.workspace.snapshot import Draft
from council.workspace.trees import Checkout, WholeTree

IMPORTING = "CLAUDE.md"
_GENERAL = (IMPORTING, "AGENTS.md")
_FOR_REVIEWS = ("REVIEW.md", ".cursor/BUGBOT.md")
_AT_THE_ROOT = (".claude/CLAUDE.md", ".github/copilot-instructions.md")
RULE_NAMES = (*_GENERAL, *_FOR_REVIEWS)
"""Each governs its folder, and those below."""
MOST_HOPS, MOST_IMPORTS = 5, 40

_IMPORT = re.compile(r"""(?<![^\s(*_])@((?:\\ |[^\s#*()])+)""")
_MARKDOWN = MarkdownIt("commonmark").disable("emphasis")  # `__init__.py` is a name


@dataclass
class FetchedFiles:
    """Some files of a commit on a code host."""

    files: Mapping[str, bytes]

    @property
    def paths(self) -> Collection[str]:
        return self.files.keys()

    def target(self, path: str) -> str:
        return path

    def read(self, path: str) -> bytes | None:
        return self.files.get(path)


Tree = WholeTree | FetchedFiles


def rule_files(paths: Iterable[str], *, for_review: bool) -> list[str]:
    """Where rules for these paths would be, the widest first."""
    names = RULE_NAMES if for_review else _GENERAL
    folders = {folder for path in paths for folder in folders_of(path) if folder and is_inside(folder[:-1])}
    nested = [folder + name for folder in sorted(folders, key=lambda f: (f.count("/"), f)) for name in names]
    return list(dict.fromkeys([*names, *_AT_THE_ROOT, *nested]))


def is_rule_file(path: str) -> bool:
    return path in _AT_THE_ROOT or f"/{path}".endswith(tuple(f"/{name}" for name in RULE_NAMES))


def starts_imports(path: str) -> bool:
    return posixpath.basename(path) == IMPORTING


def imports_of(path: str, data: bytes) -> Iterator[str]:
    """What each `@path` outside code would name, from the root. Most `@words` name no file."""
    text = decode(data) or ""
    for block in _MARKDOWN.parse(text) if "@" in text else ():
        for name in (
            name for each in block.children or () if each.type == "text" for name in _IMPORT.findall(each.content)
        ):
            name = name.replace("\\ ", " ").rstrip(".,;:!?\"'")
            yield name if name.startswith("~") else normal(posixpath.join(posixpath.dirname(path), name))


def add_rules(draft: Draft, tree: Tree, paths: list[str]) -> None:
    """Imports come last, so that they are the first to go where the brief lacks room."""
    read = {path: _add(draft, tree, path) for path in paths}
    waiting, seen = deque((path, 0) for path in paths if starts_imports(path)), set(filter(starts_imports, paths))
    while waiting:
        path, hops = waiting.popleft()
        for name in imports_of(path, read[path] or b""):
            if name in seen or not name:
                continue
            seen.add(name)
            if name.startswith("~") or not is_inside(name):
                if posixpath.splitext(name)[1]:  # `@/components` is an alias in JavaScript, and no import
                    _warn(draft, name, "outside the repository")
            elif not _exists(tree, name):
                continue
            elif name not in read and (hops >= MOST_HOPS or len(read) - len(paths) >= MOST_IMPORTS):
                _warn(draft, name, f"past the limit of {MOST_IMPORTS} imports, {MOST_HOPS} deep")
            else:
                read[name] = read[name] if name in read else _add(draft, tree, name)
                waiting.append((name, hops + 1))


def add_rule(draft: Draft, label: str, text: str) -> None:
    pack, safe = draft.pack, mask(text)
    # CLAUDE.md is often a link to the AGENTS.md beside it, or a copy of it.
    beside = [s for s in pack.sources if s.kind == "rules" and folders_of(s.label) == folders_of(label)]
    if safe.strip() and all(source.text != safe for source in beside):
        pack.sources.append(Source(kind="rules", label=label, text=safe))
        if safe != text:
            pack.masked.append(label)


def _exists(tree: Tree, path: str) -> bool:
    return path in tree.paths or (isinstance(tree, Checkout) and os.path.isfile(tree.root / path))  # noqa: PTH113 (any name will do)


def _add(draft: Draft, tree: Tree, path: str) -> bytes | None:
    """The file's bytes, if seats may have them."""
    if not _exists(tree, path):
        return None
    try:
        reason = why_withheld(draft.screen, tree, path)
        data = None if reason else tree.read(path)
    except TooLarge:
        reason, data = OVERSIZED, None
    decoded = None if data is None else decode_file(data)
    if data is not None and (decoded is None or len(data) > limits.CONTEXT_FILE):
        reason = OVERSIZED if decoded else BINARY
    if reason:
        _warn(draft, path, reason)
    if reason or decoded is None:
        return None
    add_rule(draft, printable_path(path), decoded.text)
    if decoded.guessed_encoding:
        draft.pack.warnings.append(
            f"{printable_path(path)} was read as {decoded.codec}. If that is wrong, save it as UTF-8."
        )
    return data


def why_withheld(screen: Screen, tree: Tree, path: str) -> str | None:
    """Of a file that is read through its links: it and its target must both be free to go."""
    if isinstance(tree, Checkout) and tree.ignores(path):
        return IGNORED
    if (target := tree.target(path)) is None:
        return LEADS_OUT
    is_ignored = target not in tree.paths and _exists(tree, target)
    return screen.withholds(path) or screen.withholds(target) or (IGNORED if is_ignored else None)


def _warn(draft: Draft, path: str, reason: str) -> None:
    draft.pack.warnings.append(f"{printable_path(path)[:200]} is {reason}, so its rules are not in the brief.")
