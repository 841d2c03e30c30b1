"""The files that `.gitattributes` marks as generated or vendored. A pull request has no checkout to ask git in."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from council.domain.unread import GENERATED, VENDORED
from council.storage.text import decode
from council.workspace.diff_names import unquoted
from council.workspace.outline import folders_of

ATTRIBUTES_FILE = ".gitattributes"
_REASONS = {"linguist-generated": GENERATED, "linguist-vendored": VENDORED}
_LINE = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^\s#!"]\S*)\s(.*)')
_SETTING = re.compile(r"([-!]?)([\w-]+)(?:=(.*))?")
# Projects write this to correct the language bar on their page, and mean nothing about review by it.
_EVERYTHING = re.compile(r"[*/]+|[*/]*\*\.\*")


class LinguistRule(NamedTuple):
    parts: list[str]
    reason: str
    is_set: bool


class LinguistMarks:
    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        """`read` gives a file of the revision whose marks count."""
        self._rules_in = cache(lambda folder: _rules(read(folder + ATTRIBUTES_FILE) or b"", is_root=not folder))

    def reason(self, path: str) -> str | None:
        """As in git, a later line wins over an earlier one, and a deeper file over a wider one."""
        marks = {
            rule.reason: rule.is_set
            for folder in folders_of(path)
            for rule in self._rules_in(folder)
            if _matches(rule.parts, path.removeprefix(folder).split("/"))
        }
        return next((reason for reason, is_set in marks.items() if is_set), None)


def _rules(data: bytes, *, is_root: bool) -> list[LinguistRule]:
    rules = []
    for line in (decode(data) or "").split("\n") if b"linguist-" in data else ():
        if not (found := _LINE.match(line)):
            continue
        pattern = unquoted(found[1]).replace("[^", "[!").replace("[[:space:]]", " ")
        parts = pattern.removeprefix("/").split("/") if "/" in pattern else ["**", pattern]
        for setting in filter(None, map(_SETTING.fullmatch, found[2].split())):
            is_set = not setting[1] and setting[3] != "false"
            if setting[2] in _REASONS and not (is_set and is_root and _EVERYTHING.fullmatch(pattern)):
                rules.append(LinguistRule(parts, _REASONS[setting[2]], is_set))
    return rules


def _matches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """Unlike in `.gitignore`, a pattern that fits a folder does not fit the files in it."""
    reached = {0}
    for number, part in enumerate(pattern, 1):
        if part == "**":
            reached = set(range(min(reached) + (number == len(pattern)), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached
