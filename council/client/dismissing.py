"""Dismissing one of a council's findings, and taking that back."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from council.domain.base import digest
from council.domain.errors import BadInput, Conflict, NotFound, suggestion
from council.domain.findings import DismissalNote, Finding
from council.domain.names import DISMISSED_FILE
from council.domain.record import Record
from council.findings.dismissals import DismissalEntry, Dismissals, carried_by, in_force, undismissed
from council.findings.ledgers import change_of
from council.findings.places import apart
from council.findings.recomputing import under_todays_dismissals
from council.findings.shared_dismissals import share, unshare
from council.intake.workspace import Workspace
from council.storage.store import Store
from council.workspace.git import Repository
from council.workspace.secrets import mask


class Dismissing:
    """`key` names a request that may be delivered twice, and is to count once."""

    def __init__(
        self,
        store: Store,
        record: Record,
        finding: str,
        *,
        by: str | None,
        this_change: bool,
        share_in: Workspace | None,
        key: str | None,
    ) -> None:
        self._store, self._record, self._finding = store, record, _named(record, finding)
        if record.project is None:
            raise Conflict(f"{record.id} belongs to no project, so nothing would remember the dismissal.")
        if this_change and share_in:
            raise BadInput("A shared dismissal covers the whole project. Share it, or keep it to this change.")
        self._root = _root_of(record.project, share_in) if share_in else None
        self._dismissals, self._change = Dismissals(store, record.project), change_of(record)
        self._by, self._only = by and _text(by, 200), self._change if this_change else None
        self._request = digest(key, self._finding.id, length=16) if key else secrets.token_hex(8)

    async def dismiss(self, why: str) -> Finding:
        dismissal = DismissalNote(id=self._request, by=self._by, at=_now(), why=_text(why, 1000), change=self._only)
        places = [undismissed(place).model_copy(update={"code": ""}) for place in apart([self._finding])]
        entry = DismissalEntry(dismissal=dismissal, places=places, made_on=self._change)
        if self._root:
            share(self._root, entry)
        if not any(_repeats(entry, earlier) for earlier in await self._dismissals.entries()):
            await self._dismissals.add(entry)
        today = await self._today()
        # One that is refuted or fixed here stays so in the record, and is dismissed wherever it is raised again.
        return today if today.is_open or today.dismissals else today.dismissed([dismissal])

    async def undo(self) -> Finding:
        stored = await self._dismissals.entries()
        if any(entry.undoing == self._request for entry in stored):
            return await self._today()
        covering = [
            entry
            for entry in in_force(stored, carried_by([self._finding], self._change), self._change)
            if any(entry.covers(place, self._change) for place in self._finding.places)
        ]
        own = [e for e in covering if not e.dismissal.shared and self._only in (None, e.dismissal.change)]
        if not (self._root and unshare(self._root, self._finding.ids)) and not own:
            raise Conflict(f"{self._finding.id} {_why_it_stays(covering)}")
        for entry in own:
            dismissal = entry.dismissal.model_copy(update={"undone_by": self._by, "undone_at": _now()})
            await self._dismissals.add(entry.model_copy(update={"dismissal": dismissal, "undoing": self._request}))
        return await self._today()

    async def _today(self) -> Finding:
        today = await under_todays_dismissals(self._store, self._record)
        return next(finding for finding in today.findings if self._finding.id in finding.ids)


def _named(record: Record, name: str) -> Finding:
    """The id of any of its places names a finding."""
    wanted = name.strip().lower()
    found = [each for each in record.findings if wanted and any(wanted in id.lower() for id in each.ids)]
    if len(found) != 1:
        ids = [each.id for each in record.findings]
        raise NotFound(
            f"`{name[:40]}` names no single finding of {record.id}.{suggestion(name, ids)} "
            f"It has: {', '.join(ids[:20]) or 'none'}."
        )
    return found[0]


def _root_of(project: str, workspace: Workspace) -> Path:
    repository = Repository.find(workspace.cwd)
    if repository is None or repository.project != project:
        raise BadInput(f"To share a dismissal, run this inside the project {project}.")
    return repository.root


def _repeats(new: DismissalEntry, earlier: DismissalEntry) -> bool:
    def said(entry: DismissalEntry) -> tuple[object, ...]:
        return entry.dismissal.by, entry.dismissal.why, entry.dismissal.change, entry.made_on, entry.places

    return new.dismissal.id == earlier.dismissal.id or (not earlier.undoing and said(new) == said(earlier))


def _why_it_stays(covering: list[DismissalEntry]) -> str:
    if not covering:
        return "is not dismissed, so there is nothing to undo."
    if all(entry.dismissal.shared for entry in covering):
        return f"is dismissed in {DISMISSED_FILE}. Undo it with --share, and merge that file."
    return "is dismissed for the whole project, and not for this change alone. Undo it for the project."


def _text(text: str, most: int) -> str:
    return mask(text.encode(errors="replace").decode()).strip()[:most]


def _now() -> datetime:
    return datetime.now(UTC)
