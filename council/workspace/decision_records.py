"""A project's decision records: where they are, what the next is called, and which of them a brief gets."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from datetime import date

import yaml

from council.domain.base import Json
from council.domain.pack import Source
from council.domain.shortening import clipped, cut
from council.storage.text import decode
from council.workspace.relevance import by_relevance
from council.workspace.screen import Screen, is_inside, normal, printable_path
from council.workspace.secrets import mask
from council.workspace.snapshot import Draft
from council.workspace.trees import Checkout, WholeTree

FOLDER_FILE = ".adr-dir"
"""Names the folder, as adr-tools has it."""
DEFAULT_FOLDER = "docs/decisions"
MOST_READ, MOST_WHOLE = 2000, 6
RECORD_CHARACTERS, WHOLE_BYTES, INDEX_BYTES = 5000, 16_000, 4000

_FOLDER = re.compile(r"(?:.*[-_. ])?(?:adrs?|decisions|decision[-_ ]?(?:records?|log))", re.I)
_SAYS_SO = re.compile(r"adr[-_ ]?\d", re.I)
_NOT_OURS = re.compile(r"(?:^|[/_-])(?:tests?|testdata|fixtures?|examples?|templates?|vendor|node_modules)(?:[/_-]|$)")
_NAME = re.compile(
    r"(?P<prefix>[a-z]{2,8}[-_ ]?)?(?:(?P<date>20\d\d(?P<dash>-?)[01]\d(?P=dash)[0-3]\d)|(?P<number>\d{1,6}))"
    r"(?:(?P<joint>[-_. ]).*)?\.(?:md|markdown|mdx|rst|adoc|asciidoc|txt)",
    re.I,
)
_TEMPLATE = re.compile(r"\D*\d+[-_. ]+(?:adr[-_ ])?template\.\w+", re.I)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.{0,8000}?)\n---[ \t]*(?:\n|\Z)", re.S)
_TITLE = re.compile(r"^[#=]+[^\S\n]+(\S.*)$|^(\w.*)\n(?:={3,}|-{3,}|#{3,})[ \t]*$", re.M)
_STATUS = re.compile(r"^[^\w\n]{0,8}status[^\w\n]{0,8}(?:[:|]|$)\W{0,200}(\w.*)", re.I | re.M)
_MARKUP = ' *_|"'


def named_folder(read: Callable[[str], bytes | None]) -> str | None:
    folder = normal((decode(read(FOLDER_FILE) or b"") or "").strip().replace("\\", "/"))
    return folder if folder and is_inside(folder) else None


def is_record_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _TEMPLATE.fullmatch(name)


def record_paths(paths: Iterable[str], named: str | None) -> list[str]:
    """The newest first. Those in a subfolder count too, since MADR sorts large sets into categories."""

    def is_record(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if named and f"{folder}/".startswith(f"{named}/"):
            return is_record_name(name)
        if not is_record_name(name) or _NOT_OURS.search(folder):
            return False
        return bool(_SAYS_SO.match(name)) or _is_for_records(folder)

    return sorted(filter(is_record, paths), key=lambda path: (_place(posixpath.basename(path)), path), reverse=True)


def _is_for_records(folder: str) -> bool:
    return any(map(_FOLDER.fullmatch, folder.split("/")[-2:]))


def usual_folder(tree: Checkout) -> str:
    """The named one. Else one that is meant for records, before one with a stray; then the shallowest, the fullest."""
    counts = Counter(map(posixpath.dirname, record_paths(tree.paths, None)))
    found = min(
        counts,
        key=lambda folder: (not _is_for_records(folder), folder.count("/"), -counts[folder], folder),
        default=DEFAULT_FOLDER,
    )
    return named_folder(tree.read) or found


def next_name(names: Iterable[str], slug: str, day: date) -> str:
    """In the style of the newest of `names`: with the next number, or with the date."""
    styles = [
        found for name in sorted(names, key=lambda name: (_place(name), name)) if (found := _NAME.fullmatch(name))
    ]
    dated, numbered = ([each for each in styles if each[kind]] for kind in ("date", "number"))
    if not styles:
        return f"0001-{slug}.md"
    last = (dated if len(dated) > len(numbered) else numbered)[-1]
    prefix, joint = last["prefix"] or "", "_" if last["joint"] == "_" else "-"
    if last["date"]:
        return f"{prefix}{day.isoformat().replace('-', last['dash'])}{joint}{slug.replace('-', joint)}.md"
    number = int(last["number"]) + 1
    return f"{prefix}{number:0{len(last['number'])}}{joint}{slug.replace('-', joint)}.md"


def front_matter(text: str) -> Json:
    """Every value is text, or a list or table of texts. Empty where there is none that can be read."""
    if found := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, RecursionError):
            if isinstance(fields := yaml.load(found[1], yaml.BaseLoader), dict):
                return fields
    return {}


def title_in(text: str) -> str:
    stated, found = front_matter(text).get("title"), _TITLE.search(_FRONT_MATTER.sub("", text)[:RECORD_CHARACTERS])
    title = stated if stated and isinstance(stated, str) else (found[1] or found[2]) if found else ""
    return clipped(" ".join(title.split()), 160)


def add_from_tree(draft: Draft, tree: WholeTree, topic: str) -> None:
    wanted = record_paths(tree.paths, named_folder(tree.read))
    if wanted := [path for path in wanted if _may_go(draft, path)][:MOST_READ]:
        texts = dict(tree.texts(_OnlyThesePaths(wanted)))
        _add(draft, {path: texts[path] for path in wanted if path in texts}, topic)


def likely_paths(paths: Iterable[str], topic: str) -> list[str]:
    """By their names alone, for a code host, where each file costs a request."""
    found = record_paths(paths, None)[:MOST_READ]
    return [found[n] for n in by_relevance(topic, found)[:MOST_WHOLE]]


def add_from_files(draft: Draft, files: Mapping[str, bytes], topic: str) -> None:
    wanted = [path for path in record_paths(files, None) if _may_go(draft, path)]
    _add(draft, {path: decode(files[path]) or "" for path in wanted}, topic)


class _OnlyThesePaths(Screen):
    def __init__(self, paths: Collection[str]) -> None:
        super().__init__()
        self._paths = set(paths)

    def admits(self, path: str, size: int) -> bool:
        return path in self._paths and super().admits(path, size)


def _may_go(draft: Draft, path: str) -> bool:
    is_named = any(file.path == path for file in draft.pack.files)
    return draft.screen.in_scope(path) and not draft.screen.withholds(path) and not is_named


def _add(draft: Draft, texts: Mapping[str, str], topic: str) -> None:
    """Those nearest the topic whole, and the others by title and status, so that a seat knows to read them."""
    paths = [path for path, text in texts.items() if text.strip()]
    # A word in the file's name says more of a record than one in its text.
    order = by_relevance(topic, [texts[path][:RECORD_CHARACTERS] for path in paths], titles=paths)
    ranked, room = [paths[n] for n in order], WHOLE_BYTES
    rest = ranked[MOST_WHOLE:]
    for path in ranked[:MOST_WHOLE]:
        safe = mask(texts[path])  # before the cut, since half a secret would not be recognised
        text = cut(safe.strip(), RECORD_CHARACTERS)
        if (size := len(text.encode())) > room:
            rest.insert(0, path)
            continue
        room -= size
        draft.pack.sources.append(Source(kind="record", label=printable_path(path), text=text))
        draft.pack.masked += [printable_path(path)] * (safe != texts[path])
    if rest:
        draft.pack.sources.append(Source(kind="record", label="the other records' titles", text=_index(rest, texts)))


def _index(paths: list[str], texts: Mapping[str, str]) -> str:
    lines: list[str] = []
    room = INDEX_BYTES
    for path in paths:
        text = mask(texts[path])[:RECORD_CHARACTERS]
        status = f" [{clipped(found[1].strip(_MARKUP), 80)}]" if (found := _STATUS.search(text)) else ""
        if (room := room - len((line := f"{printable_path(path)}: {title_in(text)}{status}").encode())) < 0:
            return "\n".join([*lines, f"and {len(paths) - len(lines):,} more"])
        lines.append(line)
    return "\n".join(lines)


def _place(name: str) -> int:
    found = _NAME.fullmatch(name)
    return int((found["date"] or found["number"]).replace("-", "")) if found else 0
