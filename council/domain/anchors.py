"""Finds a finding's quote in the code. What cannot be found is not believed."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from council.domain.change import Change
from council.domain.portions import PLAN, numbered

SHORTEST_QUOTE = 4
LONGEST_GAP = 60
"""The lines that a quote's `...` may stand for."""
_PROMPT_PREFIXES = (re.compile(r"^\s*(?:\d+\s+){1,2}[+-]?|^\s*\d+[:|]"), re.compile(r"^[+-]"))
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


@dataclass
class Code:
    """What quotes are checked against: the change, then the snapshot."""

    change: Change | None
    read: Callable[[str], str | None]
    matching: Callable[[str], list[str]]

    def __post_init__(self) -> None:
        self.files = {file.path: file for file in self.change.sent} if self.change else {}

    def anchor(self, path: str, line: int | None, quote: str, *, removed: bool | None = None) -> Anchor | None:
        """The occurrence nearest to the claimed line. `removed` looks on one side only."""
        named = self._paths(path)
        for spelling in _spellings(quote):
            for each in named:
                if found := self._find(each, line or 0, spelling, removed):
                    return found
        if removed is not None or len(self.files) > 200 or len(_squeezed(quote)) < 20:
            return None
        # The right words under the wrong name are accepted where they can mean one file only.
        elsewhere = [found for each in self.files if (found := self._find(each, line or 0, quote, None))]
        return elsewhere[0] if len(elsewhere) == 1 else None

    def surroundings(self, path: str, line: int) -> dict[str, str]:
        """What a refuter is shown, by label."""
        shown = {}
        if text := self.change.plan if self.change and path == PLAN else self.read(path):
            shown[f"{path}, around the quote"] = _around(numbered(text).split("\n"), line - 1)
        if file := self.files.get(path):
            rows = file.numbered().split("\n")
            at = next((n for n, row in enumerate(rows) if str(line) in row[:12].split()), 0)
            shown[f"the diff of {path} (old line, new line, mark)"] = _around(rows, at)
        return shown

    def _paths(self, path: str) -> list[str]:
        if self.change and self.change.plan:
            return [PLAN, *self.matching(path)]
        path = re.sub(r":\d+(-\d+)?$", "", path.strip("`'\" ")).removeprefix("./")
        for name in (path, path.removeprefix("a/").removeprefix("b/")):
            changed = [p for p, file in self.files.items() if name in (p, file.old_path)]
            changed = changed or [p for p in self.files if p.endswith(f"/{name}")]
            if found := list(dict.fromkeys(changed + self.matching(name)[:20])):
                return found
        return []

    def _find(self, path: str, line: int, quote: str, removed: bool | None) -> Anchor | None:
        for rows, gone in self._versions(path):
            found = [
                (abs(rows[first][0] - line), first, last, is_gone)
                for first, last in _occurrences(rows, quote)
                if (is_gone := any(number in gone for number, _ in rows[first : last + 1])) or not gone
                if removed in (None, is_gone)
            ]
            if found:
                _, first, last, is_gone = min(found)
                shown = rows[max(0, first - 2) : min(last, first + 8) + 3]
                marks = {number: "-" if is_gone else ">" for number, _ in rows[first : last + 1]}
                code = "\n".join(f"{marks.get(number, ' ')}{number:>5} {text[:160]}" for number, text in shown)
                real = "\n".join(text for _, text in rows[first : last + 1])
                return Anchor(path, rows[first][0], rows[last][0], is_gone, real if len(real) < 800 else quote, code)
        return None

    def _versions(self, path: str) -> Iterator[tuple[list[Row], set[int]]]:
        """The new side of the diff, the whole file, then the old side with the numbers of its removed lines."""
        if self.change and path == PLAN and self.change.plan:
            yield list(enumerate(self.change.plan.split("\n"), 1)), set()
        lines = list(self.files[path].lines()) if path in self.files else []
        new = [(line.new, line.text) for line in lines if line.new is not None]
        whole = (self.read(path) or "").split("\n")
        gone = {line.old for line in lines if line.side == "removed" and line.old is not None}
        # A diff from a file may not be applied to the tree, whose lines would then be the old ones.
        applied = all(whole[number - 1 : number] == [text] for number, text in new)
        yield (list(enumerate(whole, 1)) if applied else new), set()
        if gone:
            yield [(line.old, line.text) for line in lines if line.old is not None], gone
        if not applied:
            yield [row for row in enumerate(whole, 1) if row[0] not in gone], set()


def _around(rows: Sequence[str], at: int) -> str:
    return "\n".join(row[:300] for row in rows[max(0, at - 50) : at + 50])


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _spellings(quote: str) -> list[str]:
    """As given, then without what a model may have copied from the prompt."""
    bare = re.sub(r"^```\w*\n|\n```$|^`(?=[^`])|(?<=[^`])`$", "", quote.strip())
    stripped = ["\n".join(prefix.sub("", line) for line in bare.split("\n")) for prefix in _PROMPT_PREFIXES]
    new_side = "\n".join(line.removeprefix("+") for line in bare.split("\n") if not line.startswith("-"))
    return list(dict.fromkeys([quote, bare, *stripped, new_side, bare.removesuffix("...").removesuffix("…")]))


def _occurrences(rows: list[Row], quote: str) -> Iterator[tuple[int, int]]:
    """The first and last row of each match. Spacing is ignored."""
    parts = [part for part in map(_squeezed, _ELLIPSIS.split(quote)) if part]
    if sum(map(len, parts)) < SHORTEST_QUOTE:
        return
    squeezed = [_squeezed(text) for _, text in rows]
    text, ends = "".join(squeezed), list(accumulate(map(len, squeezed)))
    start = text.find(parts[0])
    while start >= 0:
        end = start
        for part in parts:
            if (at := text.find(part, end)) < 0:
                return
            end = at + len(part)
        first, last = bisect_right(ends, start), bisect_right(ends, end - 1)
        if rows[last][0] - rows[first][0] <= quote.count("\n") + LONGEST_GAP * len(parts):
            yield first, last
        start = text.find(parts[0], max(start + 1, ends[first]))
