"""Finds a finding's quote in the code. What cannot be found is not believed."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from council.domain.change import Change
from council.domain.findings import Finding
from council.findings.parts import PLAN, numbered

SHORTEST_QUOTE = 4
LONGEST_GAP = 60
"""The lines that a quote's `...` may stand for."""
TELLING_QUOTE = 20
"""Characters. A shorter one may stand anywhere by chance."""
NEARLY_THE_SAME = 0.9
_LINE_NUMBERS = re.compile(r"^[ \t]*(?:(?:\d+(?:[ \t]+|$)){1,2}|\d+[:|])", re.M)
_ELLIPSIS = re.compile(r"^\s*(?:\.\.\.|…)\s*$", re.M)

Row = tuple[int, str]


class Anchor(NamedTuple):
    path: str
    line: int
    end_line: int
    removed: bool
    quote: str
    """The lines as they really are."""
    code: str


class Trace(NamedTuple):
    path: str
    line: int | None


class SearchableText:
    """One side of a file. `gone` numbers the lines that the change removes from it."""

    def __init__(self, rows: list[Row], gone: frozenset[int] = frozenset()) -> None:
        self.rows, self.gone = rows, gone
        squeezed = [_squeezed(text) for _, text in rows]
        self._text, self._ends = "".join(squeezed), list(accumulate(map(len, squeezed)))

    def occurrences(self, quote: str) -> Iterator[tuple[int, int]]:
        """The first and last row of each match. Spacing is ignored."""
        parts = [part for part in map(_squeezed, _ELLIPSIS.split(quote)) if part]
        if sum(map(len, parts)) < SHORTEST_QUOTE:
            return
        start = self._text.find(parts[0])
        while start >= 0:
            end = start
            for part in parts:
                if (at := self._text.find(part, end)) < 0:
                    return
                end = at + len(part)
            first, last = bisect_right(self._ends, start), bisect_right(self._ends, end - 1)
            if self.rows[last][0] - self.rows[first][0] <= quote.count("\n") + LONGEST_GAP * len(parts):
                yield first, last
            start = self._text.find(parts[0], max(start + 1, self._ends[first]))

    def nearest(self, path: str, line: int, quote: str) -> Anchor | None:
        """On the old side, only a match with a removed line counts."""
        rows, gone = self.rows, self.gone
        found = [
            (abs(rows[first][0] - line), first, last)
            for first, last in self.occurrences(quote)
            if not gone or any(number in gone for number, _ in rows[first : last + 1])
        ]
        if not found:
            return None
        _, first, last = min(found)
        shown = rows[max(0, first - 2) : min(last, first + 8) + 3]
        marks = {number: "-" if gone else ">" for number, _ in rows[first : last + 1]}
        code = "\n".join(f"{marks.get(number, ' ')}{number:>5} {text[:160]}" for number, text in shown)
        real = "\n".join(text for _, text in rows[first : last + 1])
        return Anchor(path, rows[first][0], rows[last][0], bool(gone), real if len(real) < 800 else quote, code)


@dataclass
class Code:
    """What quotes are checked against: the change, then the snapshot."""

    change: Change | None
    read: Callable[[str], str | None]
    matching: Callable[[str], list[str]]

    def __post_init__(self) -> None:
        self.files = {file.path: file for file in self.change.sent} if self.change else {}
        self._renamed: dict[str, list[str]] = {}
        for file in self.files.values():
            if file.old_path:
                self._renamed.setdefault(file.old_path, []).append(file.path)
        self._versions = lru_cache(256)(lambda path: list(self._versions_of(path)))

    def anchor(self, path: str, line: int | None, quote: str, *, removed: bool | None = None) -> Anchor | None:
        """The occurrence nearest to the claimed line. `removed` looks on one side only."""
        named = self.paths(path)
        for spelling in _spellings(quote):
            for each in named:
                if found := self._find(each, line or 0, spelling, removed):
                    return found
        if removed is not None or len(self.files) > 200 or len(_squeezed(quote)) < TELLING_QUOTE:
            return None
        # The right words under the wrong name are accepted where they can mean one file only.
        elsewhere = [found for each in self.files if (found := self._find(each, line or 0, quote, None))]
        return elsewhere[0] if len(elsewhere) == 1 else None

    def under_another_name(self, path: str, line: int | None, quote: str) -> Anchor | None:
        """In an added file, if `path` is gone. A diff shows no rename of a file that its base lacks."""
        if self.read(path) is not None or (path in self.files and self.files[path].kind != "deleted"):
            return None
        added = (name for name, file in self.files.items() if file.kind == "added")
        return next(filter(None, (self._find(name, line or 0, quote, False) for name in added)), None)

    def trace_of(self, gone: Finding, known: Iterable[Finding]) -> Trace | None:
        """Where a fault may live on though its quote is gone: a formatter, a new name or a move is no fix."""
        path = next(iter(self.paths(gone.path)), gone.path)
        if gone.removed:  # a review from a later base does not show the removal, and only putting it back undoes it
            with_neighbours = re.sub(r"(?m)^. *\d+ ?", "", gone.code)  # the quote alone may have a twin
            is_back = self._find(path, 0, with_neighbours, False)
            return None if is_back or self.read(path) is None else Trace(path, gone.line)
        longest, added = max(map(_squeezed, gone.quote.split("\n")), key=len)[:300], self._added.get(path, {})
        if alike := get_close_matches(longest, added, 1, NEARLY_THE_SAME):
            return Trace(path, added[alike[0]])
        twins = {each.path for each in known if each.is_open and each.quote == gone.quote}
        moves = (Trace(name, rows[longest]) for name, rows in self._added.items() if longest in rows)
        return next((each for each in moves if each.path not in twins), None) if len(longest) >= TELLING_QUOTE else None

    @cached_property
    def _added(self) -> dict[str, dict[str, int | None]]:
        """For each file, the beginnings of its added lines, with their numbers."""
        return {
            path: {_squeezed(line.text)[:300]: line.new for line in file.lines() if line.side == "added"}
            for path, file in self.files.items()
        }

    def is_applied(self, path: str) -> bool:
        return path not in self.files or self.files[path].is_applied_to(self._rows(path))

    def surroundings(self, path: str, line: int, *, removed: bool = False) -> dict[str, str]:
        """What a refuter or the fixer is shown, by label."""
        shown, file = {}, self.files.get(path)
        text = self.change.plan if self.change and self.change.plan and path == PLAN else self.read(path)
        if text and self.is_applied(path):
            origin = ", which this change adds" if file and file.kind == "added" else ""
            shown[f"{path}{origin}, as it is now"] = _around(numbered(text).split("\n"), line - 1, 40)
        if file and file.hunks and not (shown and file.kind == "added"):
            rows, column = file.numbered().split("\n"), slice(0, 5) if removed else slice(6, 11)
            distances = {n: abs(int(row[column]) - line) for n, row in enumerate(rows) if row[column].strip().isdigit()}
            at = min(distances, key=distances.__getitem__, default=0)
            shown[f"the diff of {path} (old line, new line, mark)"] = _around(rows, at, 20 if shown else 60)
        return shown

    def paths(self, path: str) -> list[str]:
        """The files that a model may mean by this name."""
        if self.change and self.change.plan:
            return [PLAN, *self.matching(path)]
        path = re.sub(r":\d+(-\d+)?$", "", path.strip("`'\" ")).removeprefix("./")
        for name in (path, path.removeprefix("a/").removeprefix("b/")):
            changed = [name] * (name in self.files) + self._renamed.get(name, [])
            changed = changed or [p for p in self.files if p.endswith(f"/{name}")]
            if found := list(dict.fromkeys(changed + self.matching(name)[:20])):
                return found
        return []

    def _rows(self, path: str) -> list[str]:
        return (self.read(path) or "").removesuffix("\n").split("\n")

    def _find(self, path: str, line: int, quote: str, removed: bool | None) -> Anchor | None:
        """The same line may be removed in one place and stand in another. Unless `line` tells, it is the latter."""
        sides: dict[bool, Anchor] = {}
        for version in self._versions(path):
            is_old = bool(version.gone)
            if is_old not in sides and removed in (None, is_old) and (found := version.nearest(path, line, quote)):
                sides[is_old] = found
        return min(sides.values(), key=lambda each: (abs(each.line - line) if line else 0, each.removed), default=None)

    def _versions_of(self, path: str) -> Iterator[SearchableText]:
        """The file after the change, then the old side of its diff."""
        if self.change and path == PLAN and self.change.plan:
            yield SearchableText(list(enumerate(self.change.plan.split("\n"), 1)))
        lines = list(self.files[path].lines()) if path in self.files else []
        whole, applied = list(enumerate(self._rows(path), 1)), self.is_applied(path)
        gone = frozenset(line.old for line in lines if line.side == "removed" and line.old is not None)
        if applied:
            yield SearchableText(whole)
        yield SearchableText([(line.new, line.text) for line in lines if line.new is not None])
        if gone:
            yield SearchableText([(line.old, line.text) for line in lines if line.old is not None], gone)
        if not applied:  # the tree then has the old lines
            yield SearchableText([row for row in whole if row[0] not in gone])


def _around(rows: Sequence[str], at: int, reach: int) -> str:
    return "\n".join(row[:300] for row in rows[max(0, at - reach) : at + reach])


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _spellings(quote: str) -> list[str]:
    """As given, then without what a model may have copied from the prompt."""
    bare = re.sub(r"^```\w*\n|\n```$|^`(?=[^`])|(?<=[^`])`$", "", quote.strip())
    spellings = [quote, bare]
    for rows in (bare.split("\n"), _LINE_NUMBERS.sub("", bare).split("\n")):
        spellings += [
            "\n".join(rows),
            "\n".join(row[1:] if row.startswith(("+", "-")) else row for row in rows),
            "\n".join(row.removeprefix("+") for row in rows if not row.startswith("-")),
        ]
    return list(dict.fromkeys([*spellings, bare.removesuffix("...").removesuffix("…")]))
