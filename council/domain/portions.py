"""Cuts a diff or a tree into bounded parts, and counts what was read of it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from council.domain.base import Model, digest
from council.domain.card import Card
from council.domain.change import Change
from council.domain.cost import BYTES_PER_TOKEN
from council.domain.fences import fenced
from council.domain.review_minutes import Coverage
from council.domain.shortening import cut

MOST_PORTION_TOKENS = {"review": 50_000, "audit": 30_000}
AUDIT_P1S = 5
"""The most that are taken from one report."""
PIECE_BYTES = 24_000
LISTED_PATHS = 1000
NO_PATCH = "GitHub gave no patch"
"""Why a file was skipped. Unlike the other reasons, it counts as unread."""
PLAN = "plan"
"""The path by which findings name a plan in prose."""

_RISKS = (
    (r"auth|login|session|token|secret|crypt|passw|permi|acl|sandbox|sanit|secur|pay|billing", 4),
    (r"sql|query|migrat|db|stor|upload|exec|shell|pars|serial|api|server|handler|route|worker|queue|lock|cache", 2),
    (r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|scala|exs?|sh|sql|tf)$|dockerfile|workflows/", 5),
    (r"(^|[/_.-])(tests?|specs?|fixtures?|examples?|docs?|mocks?|benchmarks?|testdata)([/_.-]|$)", -7),
)


class Piece(NamedTuple):
    """A whole file, or a run of its lines."""

    path: str
    label: str
    text: str

    @property
    def key(self) -> str:
        return digest(self.path, self.text, length=12)

    @property
    def size(self) -> int:
        return len(self.text.encode()) + len(self.label) + 60


class Assignment(Model):
    """What there is to read, and which pieces each stored portion holds."""

    sizes: dict[str, int]
    pieces: dict[str, list[str]] = {}
    """The keys of all of a file's pieces, for each file that was cut."""
    portions: dict[str, list[str]] = {}
    read_before: list[str] = []
    skipped: int = 0
    withheld: int = 0

    def read(self, answered: Iterable[str]) -> set[str]:
        return {*self.read_before, *(key for ref in answered for key in self.portions[ref])}

    def coverage(self, read: set[str]) -> Coverage:
        shares = dict.fromkeys(self.sizes, 0.0)
        shares |= {path: sum(key in read for key in keys) / len(keys) for path, keys in self.pieces.items()}
        whole = [path for path, share in shares.items() if share == 1]
        total = sum(size + 1 for size in self.sizes.values())
        return Coverage(
            files=len(shares),
            read=len(whole),
            share=sum(share * (self.sizes[path] + 1) for path, share in shares.items()) / (total or 1),
            read_paths=whole[:LISTED_PATHS],
            unread_paths=[path for path, share in shares.items() if share < 1][:LISTED_PATHS],
            skipped=self.skipped,
            withheld=self.withheld,
        )


def portion_bytes(card: Card) -> int:
    """Leaves half of what the brief leaves for the seat's tools and its reply."""
    room = (min(model.window for model in card.models.values()) - card.brief_tokens) / 2
    return int(max(400, min(MOST_PORTION_TOKENS[card.format], room)) * BYTES_PER_TOKEN)


def numbered(text: str) -> str:
    return "\n".join(f"{number:>5} {line}" for number, line in enumerate(text.removesuffix("\n").split("\n"), 1))


def pieces_of(path: str, label: str, text: str, limit: int) -> list[Piece]:
    """Cut between lines, and inside a line only when it is longer than a piece."""
    runs, size = [list[str]()], 0
    for line in text.split("\n"):
        step = limit if line.isascii() else limit // 3
        for row in [line[at : at + step] for at in range(0, len(line), step)] or [""]:
            size += (own := len(row.encode()) + 1)
            if size > limit and runs[-1]:
                runs.append([])
                size = own
            runs[-1].append(row)
    parts = [f", part {number} of {len(runs)}" if len(runs) > 1 else "" for number in range(1, len(runs) + 1)]
    return [Piece(path, label + part, "\n".join(run)) for part, run in zip(parts, runs, strict=True)]


def change_pieces(change: Change, limit: int) -> Iterator[Piece]:
    if change.kind == "plan":
        yield from pieces_of(PLAN, PLAN, numbered(change.plan), limit)
    for file in change.sent:
        facts = [f"{file.kind} from {file.old_path}" if file.old_path else file.kind, file.note]
        yield from pieces_of(file.path, f"{file.path} ({', '.join(filter(None, facts))})", file.numbered(), limit)


def packed(pieces: Iterable[Piece], limit: int) -> list[list[Piece]]:
    portions: list[list[Piece]] = []
    size = limit
    for piece in pieces:
        size += piece.size
        if size > limit:
            portions.append([])
            size = piece.size
        portions[-1].append(piece)
    return portions


def overview_of(change: Change, limit: int) -> list[str]:
    """What a reader cannot tell from its own part: the commits, and the files that it does not see."""
    in_parts = sum(len(file.hunks) for file in change.files) > limit / 2
    files = sorted((f for f in change.files if in_parts or f.state != "sent"), key=lambda f: f.state == "sent")
    rows = [f"{f.path} ({f.kind}{'' if f.state == 'sent' else f'; {f.state}: {f.reason}'})" for f in files]
    lists = {
        "the change's commits, oldest first": change.subjects,
        "the files of the whole change" if in_parts else "changed too, and not shown": rows,
    }
    return [fenced(label, cut("\n".join(lines), limit // 40)) for label, lines in lists.items() if lines]


def portion_text(pieces: Sequence[Piece], overview: Sequence[str] = ()) -> str:
    return "\n\n".join(["# To be read", *overview, *(fenced(piece.label, piece.text) for piece in pieces)])


def is_within(path: str, folder: str) -> bool:
    folder = folder.strip().removeprefix("./").rstrip("*").strip("/")
    return folder in ("", ".") or f"{path}/".startswith(f"{folder}/")


def by_risk(sizes: Mapping[str, int], focus: str) -> list[str]:
    """The riskiest first, judged by name. Neighbours of equal risk stay together."""
    wanted = re.findall(r"\w{4,}", focus.lower())

    def risk(path: str) -> int:
        name = path.lower()
        return sum(weight for cue, weight in _RISKS if re.search(cue, name)) + 6 * any(w in name for w in wanted)

    return sorted(sizes, key=lambda path: (-risk(path), path))


def owners(sizes: Mapping[str, int], areas: Mapping[str, list[str]]) -> dict[str, str]:
    """A seat for every file. What the chair gave to nobody goes, folder by folder, to the seat with the least."""
    claims = sorted(((path, seat) for seat, paths in areas.items() for path in paths), key=lambda c: -len(c[0]))
    owner = {path: next((seat for claim, seat in claims if is_within(path, claim)), "") for path in sizes}
    load = {seat: sum(sizes[path] for path in sizes if owner[path] == seat) for seat in areas}
    fair_share = sum(sizes.values()) / len(areas)
    seat = folder = ""
    for path in (path for path in sorted(sizes) if not owner[path]):
        if not seat or path.rpartition("/")[0] != folder or load[seat] >= fair_share:
            seat, folder = min(load, key=load.__getitem__), path.rpartition("/")[0]
        owner[path] = seat
        load[seat] += sizes[path]
    return owner
