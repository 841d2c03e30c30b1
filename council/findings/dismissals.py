"""People's dismissals. Each is an entry of its own in the store, and so is its undoing, so that none erases another."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence

from council.domain.base import Model
from council.domain.findings import DismissalNote, Finding, Verdict
from council.findings.places import apart
from council.findings.pooling import is_same_fault
from council.storage.store import Store


class DismissalEntry(Model):
    dismissal: DismissalNote
    places: list[Finding]
    """All that it covers, as the person saw them."""
    made_on: str | None = None
    """The change in whose review it was made."""
    undoing: str = ""
    """Names the request that undid it."""

    def covers(self, place: Finding, change: str | None) -> bool:
        """An id comes from a line, so in another change the same id may stand for another fault."""
        return any(each.id == self.dismissal.id for each in place.dismissals) or any(
            own.id == place.id and (self.made_on == change or not own.title or is_same_fault(own, place))
            for own in self.places
        )


class Dismissals:
    def __init__(self, store: Store, project: str) -> None:
        self._folder = store.project(project)

    async def add(self, entry: DismissalEntry) -> None:
        await self._folder.put(f"dismissals/{entry.dismissal.id}{'.undone' * bool(entry.undoing)}.json", entry)

    async def entries(self) -> list[DismissalEntry]:
        """Oldest first, with those that were undone."""
        first, later = await asyncio.gather(*(self._folder.under(n).contents() for n in ("dismissed", "dismissals")))
        entries = carried_by(Finding.model_validate_json(data) for data in first.values())  # as version 1 kept them
        entries += [DismissalEntry.model_validate_json(data) for data in later.values()]
        by_id = {entry.dismissal.id: entry for entry in sorted(entries, key=lambda entry: bool(entry.undoing))}
        return sorted(by_id.values(), key=lambda entry: entry.dismissal.at.timestamp() if entry.dismissal.at else 0)


def carried_by(findings: Iterable[Finding], change: str | None = None) -> list[DismissalEntry]:
    """The dismissals that these findings show."""
    entries: dict[str, DismissalEntry] = {}
    for place in (place for place in apart(findings) if place.state == "dismissed"):
        for dismissal in place.dismissals or [DismissalNote(id=place.id, why=place.reason)]:
            entry = entries.setdefault(dismissal.id, DismissalEntry(dismissal=dismissal, places=[], made_on=change))
            entry.places.append(undismissed(place))
    return list(entries.values())


def in_force(
    stored: Sequence[DismissalEntry], carried: Sequence[DismissalEntry], change: str | None
) -> list[DismissalEntry]:
    """`carried`: those that came with a record or a repository. Where the store knows one, the store decides."""
    known = {entry.dismissal.id for entry in stored}
    own = [entry for entry in stored if not entry.undoing and entry.dismissal.change in (None, change)]
    return own + [entry for entry in carried if entry.dismissal.id not in known]


def dismissed_places(entries: Sequence[DismissalEntry]) -> list[Finding]:
    """What a round compares its reports with, to know a dismissed fault in other words."""
    places = {place.id: place for entry in entries for place in entry.places}
    dismissals = defaultdict(list)
    for entry in entries:
        for place in entry.places:
            dismissals[place.id].append(entry.dismissal)
    return [places[id].dismissed(each) for id, each in dismissals.items()]


def with_dismissals(places: Iterable[Finding], entries: Sequence[DismissalEntry], change: str | None) -> list[Finding]:
    """Open places under these dismissals, and under no others."""
    result = []
    for place in places:
        dismissals, bare = [entry.dismissal for entry in entries if entry.covers(place, change)], undismissed(place)
        result.append(bare.dismissed(dismissals) if dismissals and bare.is_open else bare)
    return result


def undismissed(place: Finding) -> Finding:
    if place.state != "dismissed":
        return place
    before = place.before_dismissal or Verdict(state="unverified")
    return place.model_copy(update=before.model_dump() | {"dismissals": [], "before_dismissal": None})
