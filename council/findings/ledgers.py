"""What the rounds of a change have found.

The store's puts are not conditional, so no round rewrites what another wrote. Each adds an entry that names the
entries which it had read. The ledger is the fold of those that no other has read: one, unless reviews overlapped.
"""

import asyncio
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from council.domain.base import Model, digest
from council.domain.change import Change
from council.domain.findings import Finding, Score
from council.domain.minutes import ReviewMinutes
from council.domain.narrowing import covers
from council.domain.record import Record
from council.domain.review_minutes import Seen
from council.findings.dismissals import undismissed
from council.findings.places import STATE_ORDER, apart
from council.findings.pooling import is_same_fault, new_id
from council.findings.rounds import is_the_same, seen_in
from council.storage.store import Store

MOST_REMEMBERED = 1000
"""Closed findings in one entry. Open ones are never dropped."""
RECENT_ENTRIES = 30


class Ledger(Model):
    """One round's entry, or the fold of several. It has a finding for each place, and no dismissals."""

    round: int = 0
    digest: str = ""
    seen: Seen = Seen()
    paths: list[str] = []
    findings: list[Finding] = []
    scores: list[Score] = []
    council: str = ""
    at: datetime = datetime(1970, 1, 1, tzinfo=UTC)
    builds_on: list[str] = []
    """The names of the entries that it takes the place of."""
    settled: list[str] = []
    """Of a fold: the ids that were confirmed for the very diff that is under review."""
    elsewhere: list[str] = []
    """The ids that a narrowed review only hands on: they are outside its paths, and it did not raise them."""

    @property
    def own(self) -> list[Finding]:
        elsewhere = set(self.elsewhere)
        return [finding for finding in self.findings if finding.id not in elsewhere]

    @property
    def open_paths(self) -> set[str]:
        return {finding.path for finding in self.findings if finding.is_open}

    def is_of(self, change: Change) -> bool:
        """Whether its round saw these very edits, before or after a rebase."""
        return self.digest == change.digest or is_the_same(self.seen, seen_in(change))

    @property
    def name(self) -> str:
        return digest(self.council, self.at, self.round, self.digest, [(f.id, f.state) for f in self.findings])


class VersionOneFile(Model):
    """Version 1 kept a change's ledgers in one file. It is still read, and never written."""

    ledgers: list[Ledger] = []


def ledger_of(record: Record) -> Ledger:
    minutes = record.minutes if isinstance(record.minutes, ReviewMinutes) else ReviewMinutes(round=0)
    ledger = Ledger(
        round=minutes.round,
        digest=minutes.digest,
        seen=minutes.seen,
        paths=[file.path for file in record.files],
        findings=[undismissed(finding) for finding in apart(record.findings)],
        scores=record.scores,
        council=record.id,
        at=record.ended or record.started,
    )
    if (fix := minutes.fix) and fix.patch:
        # Nobody knows whether the patch was applied, so the entry is that of the change without it.
        ledger.digest, ledger.seen = fix.digest or ledger.digest, ledger.seen.model_copy(update={"terms": ""})
        for finding in ledger.findings:
            if finding.id in fix.confirmed:
                finding.state, finding.reason = "confirmed", finding.reason * finding.is_open
            elif finding.state in ("fixed", "confirmed"):
                finding.state = "unverified"
    return ledger


def folded(entries: Sequence[Ledger], change: Change | None = None) -> Ledger:
    """`change`: what is under review."""
    entries = sorted(entries, key=lambda entry: (entry.at, entry.round, entry.name), reverse=True)
    if not (latest := _not_built_on(entries)):
        return Ledger()
    diff, seen = (change.digest, seen_in(change)) if change else (None, Seen())
    same = [entry for entry in reversed(entries) if entry.digest == diff or is_the_same(entry.seen, seen)]
    # An edit within the paths may break a caller outside them.
    raised_here = {f.id for entry in entries if entry.seen.narrowed == seen.narrowed for f in entry.own}

    def is_in_reach(finding: Finding) -> bool:
        return finding.id in raised_here or covers(seen.narrowed, finding.path)

    settled = {f.id: f for entry in same for f in entry.own if f.state == "confirmed" and is_in_reach(f)}
    findings: dict[str, Finding] = {}
    # Where overlapping rounds differ, the finding stands, and the next round looks again.
    for finding in sorted((f for entry in latest for f in entry.findings), key=_strongest_first):
        kept = findings.setdefault(finding.id, finding)
        if finding.is_open and kept is not finding and not is_same_fault(kept, finding):
            # Neither round knew that the other had given this id to another fault on the same line.
            id = new_id(finding, {each.id for entry in entries for each in entry.findings} | findings.keys())
            findings[id] = finding.model_copy(update={"id": id})
            settled |= {kept.id: kept, id: findings[id]} if finding.id in settled else {}
    scores = {(score.round, score.seat): score for entry in reversed(latest) for score in entry.scores}
    return latest[0].model_copy(
        update={
            "round": max(entry.round for entry in latest),
            "findings": list((findings | settled).values()),
            "scores": sorted(scores.values(), key=lambda score: score.round),
            "builds_on": [entry.name for entry in entries],
            "settled": [id for id, finding in settled.items() if finding.state == "confirmed"],
            "elsewhere": [id for id, finding in findings.items() if finding.is_open and not is_in_reach(finding)],
        }
    )


def _strongest_first(finding: Finding) -> tuple[int, str]:
    return STATE_ORDER.index(finding.state), finding.priority


def _not_built_on(entries: Sequence[Ledger]) -> list[Ledger]:
    replaced = {name for entry in entries for name in entry.builds_on}
    return [entry for entry in entries if entry.name not in replaced]


def next_entry(record: Record, before: Ledger, unlisted: Sequence[Finding], *, keeps_open: bool) -> Ledger:
    """Findings that the round did not carry are kept too, so that one that returns gets its old id."""
    entry = ledger_of(record)
    entry.findings += apart(unlisted)
    ids = {finding.id for finding in entry.findings}
    older = [finding for finding in before.findings if finding.id not in ids]
    entry.findings += [finding for finding in older if finding.is_open and keeps_open]
    closed = [finding for finding in older if not (finding.is_open and keeps_open)][:MOST_REMEMBERED]
    entry.findings += [finding.model_copy(update={"state": "withdrawn", "code": ""}) for finding in closed]
    entry.builds_on, entry.elsewhere = before.builds_on, [id for id in before.elsewhere if id not in ids]
    entry.paths = list(dict.fromkeys(entry.paths + before.paths)) if record.narrowed else entry.paths
    return entry


class Ledgers:
    def __init__(self, store: Store, project: str, change: str) -> None:
        self._changes, self._name = store.project(project).under("changes"), digest(change)
        self._folder = self._changes.under(self._name)

    async def entries(self, paths: Collection[str] | None = None) -> list[Ledger]:
        """With `paths`, those of the change to these files: a branch may see several, side by side."""
        first, contents = await asyncio.gather(
            self._changes.load(f"{self._name}.json", VersionOneFile), self._folder.contents()
        )
        entries = [Ledger.model_validate_json(data) for data in contents.values()]
        for entry in first.ledgers if first else ():
            entry.findings = [undismissed(finding) for finding in entry.findings]
            entries.append(entry)
        if paths is None:
            return entries
        own = set(paths)  # a plan has none
        latest = [e for e in _not_built_on(entries) if own & {*e.paths, *e.open_paths} or not (own or e.paths)]
        names = {name for entry in latest for name in (entry.name, *entry.builds_on)}
        return [entry for entry in entries if entry.name in names]

    async def add(self, entry: Ledger) -> None:
        await self._folder.put(f"{entry.name}.json", entry)
        if len(await self._folder.dates()) > 2 * RECENT_ENTRIES:
            await self._forget_old_entries()

    async def _forget_old_entries(self) -> None:
        """Those that were built on, and those that neither hold an open finding nor close another entry's."""
        entries = sorted(await self.entries(), key=lambda entry: entry.at)
        latest, left = {entry.name for entry in _not_built_on(entries)}, {entry.name for entry in entries}
        for entry in entries[:-RECENT_ENTRIES]:
            is_needed = entry.name in latest and (entry.open_paths or left.intersection(entry.builds_on))
            if entry.council and not is_needed:
                await self._folder.delete(f"{entry.name}.json")
                left.discard(entry.name)


def ledger_name(change: str | None, diff: str) -> str:
    """A change that has no name, as on a detached head, is known again by its diff."""
    return change or f"the diff {diff}"


def change_of(record: Record) -> str:
    return ledger_name(record.change, ledger_of(record).digest)
