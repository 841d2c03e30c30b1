"""Finds in a repository's history the commits that a later one blames, and those that none names."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log

from council.domain.backtest import PastCommit
from council.workspace.file_kinds import is_named_as_source
from council.workspace.git import Repository, run_git, split_names
from council.workspace.secrets import mask

MOST_FIXES = 3
NEIGHBOURS = 24
SETTLING_SECONDS = 30 * 86400
"""A commit younger than this may be unnamed only because nobody has met its fault yet."""

_ID = r"(?<![\w#-])[0-9a-f]{7,64}(?![\w-])"
_NAME = re.compile(rf"(?P<id>{_ID})|(?:(?<![\w/])[#!]|/pull/)(?P<pull>\d{{1,7}})\b", re.I)
_FILLER = r"(?:[\s:(\[`'\"]|\b(?:the|commit|change|pr|pull request|my|earlier|previous)\b|https?://\S*?(?=/pull/)|https?://\S*?/commit/)*"
_FAULT = r"(?:bugs?|regressions?|breakage|issue|problem|crash|leak|error|mistake|typo|race|panic|deadlock|failure)"
_CAUSE = re.compile(
    r"\b(?:(?P<fix>fix(?:es|ed|ing)?(?:[ -]?up)?(?:\s+for)?)"
    r"|revert(?:s|ed|ing)?(?:\s+(?:parts?\s+)?of)?"
    r"|(?:regress(?:ions?|ed)|broken?|bisected|culprit|fallout)(?:[\s:-]+(?:introduced|caused|added))?"
    r"(?:[\s-]+(?:from|in|by|since|with|after|of|to))?"
    r"|caused[\s-]by|introduced-(?:by|in)|(?:accidentally|inadvertently|mistakenly)\s+\w+\s+(?:in|by)"
    rf"|{_FAULT}\s+(?:(?:that|which|was|were|got|has|been|I)\s+)*(?:introduced|added)\s+(?:in|by|with)"
    rf"|{_FAULT}\s+(?:from|since)"
    rf"){_FILLER}(?:{_NAME.pattern})",
    re.I,
)
_HARM = re.compile(
    r"\b(?:regress(?:ions?|ed)|crash(?:es|ed)?|leak(?:s|ed)?|segfaults?|deadlocks?|use.after.free|UAF|double.free)\b",
    re.I,
)
_COPIED = re.compile(r"cherry.picked from commit \w+", re.I)
_OWN_PULL = re.compile(r"\(#(\d+)\)\s*$|^Merge pull request #(\d+) ")
_REVERT = re.compile(r'Revert "(.*)"')
_NO_REASON = re.compile(r'^(?:.*Revert ".*|This reverts commit \w+\.?|[\w-]+-by: .*)$', re.M | re.I)


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def is_revert(self) -> bool:
        return bool(re.match(r"(?i)(revert|reapply)\b", self.subject))


class CommitHistory:
    """All that HEAD descends from."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        output = run_git(repository.root, "log", "-z", "--date-order", "--format=%H%n%P%n%ct%n%B", "HEAD", "--")
        rows = (row.split("\n", 3) for row in output.decode(errors="replace").split("\0")[:-1])
        self.commits = [Commit(id, (*parents.split(),), int(time or 0), text) for id, parents, time, text in rows]
        """The newest first, and never a parent before its child."""
        self._position = {commit.id: at for at, commit in enumerate(self.commits)}
        self._ids = sorted(self._position)
        self._pulls = {found[1] or found[2]: c.id for c in self.commits if (found := _OWN_PULL.search(c.subject))}
        self._sizes: dict[str, int] = {}

    @cached_property
    def blamed(self) -> dict[str, PastCommit]:
        """The newest first, each with its earliest fixes.

        Last come those reverted with no reason given: a judge can seldom tell their defect, and then they do not count.
        """
        found: dict[str, PastCommit] = {}
        for fix in reversed(self.commits):
            for cause, words in self._causes(fix) if len(fix.parents) == 1 else ():
                if cause.parents and not cause.is_revert:
                    named_by = mask(" ".join(words.split()))[:200]
                    case = found.setdefault(cause.id, self.case(cause.id).model_copy(update={"named_by": named_by}))
                    case.fixes = list(dict.fromkeys([*case.fixes, fix.id]))[:MOST_FIXES]

        def rank(case: PastCommit) -> tuple[bool, int]:
            has_reason = any(_NO_REASON.sub("", self.message(fix)).strip() for fix in case.fixes)
            return not has_reason, self._position[case.commit]

        return {case.commit: case for case in sorted(found.values(), key=rank)}

    @cached_property
    def blamed_changes(self) -> list[PastCommit]:
        """A revert may name both a pull request and its commit, which are one change."""
        return [case for id, case in self.blamed.items() if self._merged_by[id] not in self.blamed]

    @cached_property
    def named(self) -> set[str]:
        """Those that a later commit mentions in any way. A "follow-up" proves no fault, but neither is it clean."""
        ids = {old.id for new in self.commits for n in _NAME.finditer(new.message) if (old := self._earlier(n, new))}
        reverted = {found[1] for commit in self.commits if (found := _REVERT.match(commit.subject))}
        return ids | {commit.id for commit in self.commits if commit.subject in reverted}

    @cached_property
    def _merged_by(self) -> dict[str, str | None]:
        """For each commit, the merge that brought in its branch. None on the main line."""
        merges: dict[str, str | None] = {}
        tips: list[tuple[str, str | None]] = [(self.commits[0].id, None)]
        while tips:
            id, merge = tips.pop()
            while id in self._position and id not in merges:
                merges[id] = merge
                first, *others = self.commits[self._position[id]].parents or ("",)
                tips += [(other, id) for other in others]
                id = first
        return merges

    def case(self, id: str) -> PastCommit:
        return PastCommit(commit=id, subject=mask(self.message(id).partition("\n")[0])[:200])

    def message(self, id: str) -> str:
        if id in self._position:
            return self.commits[self._position[id]].message
        return run_git(self.repository.root, "log", "-1", "--format=%B", id, "--").decode(errors="replace")

    def size(self, id: str) -> int:
        """The lines that it adds and removes, or 0 if it changes no source file."""
        if id not in self._sizes:
            options = ("-1", "-z", "--numstat", "--no-renames", "--format=", "-m", "--first-parent")
            rows = [row.split("\t", 2) for row in split_names(run_git(self.repository.root, "log", *options, id, "--"))]
            lines = sum(int(count) for row in rows for count in row[:2] if count.strip().isdigit())
            self._sizes[id] = lines if any(is_named_as_source(row[-1]) for row in rows) else 0
        return self._sizes[id]

    def clean_like(self, id: str, taken: Collection[str], most_lines: int) -> Iterator[PastCommit]:
        """Commits that nothing names, from about the same time, the nearest in size first.

        Large changes draw more findings, so small clean ones would flatter the reviewers.
        """
        at, size, settled = self._position.get(id, 0), max(1, self.size(id)), self.commits[0].time - SETTLING_SECONDS
        suspect = {*self.named, *taken}
        unnamed = [
            commit
            for commit in self.commits
            if len(commit.parents) == 1 and not commit.is_revert
            if commit.id not in suspect and self._merged_by[commit.id] not in suspect
        ]
        unnamed.sort(key=lambda commit: (commit.time > settled, abs(self._position[commit.id] - at)))
        is_settled = [commit for commit in unnamed if commit.time <= settled]
        for pool in (is_settled, unnamed[len(is_settled) :]):
            for start in range(0, min(len(pool), 10 * NEIGHBOURS), NEIGHBOURS):
                near = [each.id for each in pool[start : start + NEIGHBOURS] if 0 < self.size(each.id) <= most_lines]
                yield from map(self.case, sorted(near, key=lambda each: abs(log(self.size(each) / size))))

    def _causes(self, fix: Commit) -> list[tuple[Commit, str]]:
        """Those that it blames in so many words. Else the only commit that it names, if it tells of real harm."""
        # "Fixes #12" names a report, and not a cause.
        blames = (words for words in _CAUSE.finditer(fix.message) if not (words["fix"] and words["pull"]))
        causes = [(cause, words[0]) for words in blames if (cause := self._earlier(words, fix))]
        if causes or not (harm := _HARM.search(fix.message)):
            return causes
        names = (name for name in _NAME.finditer(_COPIED.sub("", fix.message)) if name["id"])
        named = {cause: f"{harm[0]} … {name[0]}" for name in names if (cause := self._earlier(name, fix))}
        return list(named.items()) if len(named) == 1 else []

    def _earlier(self, name: re.Match[str], than: Commit) -> Commit | None:
        if name["pull"]:
            ids = [self._pulls[name["pull"]]] if name["pull"] in self._pulls else []
        else:
            at = bisect_left(self._ids, prefix := name["id"].lower())
            ids = [id for id in self._ids[at : at + 2] if id.startswith(prefix)]
        is_earlier = len(ids) == 1 and self._position[ids[0]] > self._position[than.id]
        return self.commits[self._position[ids[0]]] if is_earlier else None
