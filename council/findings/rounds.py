"""Which files of a change are as an earlier round saw them."""

import re

from council.domain.base import digest
from council.domain.card import Card
from council.domain.change import Change, ChangedFile
from council.domain.narrowing import covers
from council.domain.pack import Pack
from council.domain.request import Request
from council.domain.review_minutes import Seen
from council.findings.parts import LISTED_PATHS, PLAN

_RANGES = re.compile(r"^(@@+) [-+\d, ]+ @@+", re.M)


def seen_in(change: Change) -> Seen:
    """Of a very large change, nothing is kept. Its digest still tells whether it is the same."""
    files = {file.path: _fingerprint(file) for file in change.sent} or {PLAN: digest(change.plan, length=16)}
    return Seen(
        base=change.base,
        head=change.head,
        narrowed=change.narrowed,
        files=files if len(files) <= LISTED_PATHS else {},
        whole=change.whole or change.sent_digest,
    )


def _fingerprint(file: ChangedFile) -> str:
    edits = digest(file.old_path, file.kind, file.state, file.note, _RANGES.sub(r"\1", file.hunks), length=16)
    return f"{edits}@{digest(file.hunks, length=6)}"


def unchanged(then: Seen, now: Seen) -> set[str]:
    """A rebase moves an edit to other line numbers. On the same base, an edit that has moved is another edit."""
    is_rebased = now.base is None or then.base != now.base

    def compared(mark: str) -> str:
        return mark.partition("@")[0] if is_rebased else mark

    return {path for path, mark in now.files.items() if compared(mark) == compared(then.files.get(path, ""))}


def is_the_same(then: Seen, now: Seen) -> bool:
    """As far as the review of `now` covers it."""
    if now.whole and then.whole == now.whole:
        return True
    if not now.files or then.narrowed not in ([], now.narrowed):
        return False
    return unchanged(then, now) == now.files.keys() >= {path for path in then.files if covers(now.narrowed, path)}


def terms_of(change: Change, request: Request, pack: Pack, card: Card) -> str:
    """What a reading depends on beside the code. When any of it changes, all is read again."""
    instructions = [(source.label, source.text) for source in pack.sources if source.kind in ("rules", "file")]
    asked = request.model_dump(include={"question", "intent", "focus", "out_of_scope", "scope", "no_repo", "quick"})
    return digest(change.target, change.narrowed, [seat.model for seat in card.seats], instructions, asked, length=16)


def read_already(then: Seen, now: Seen) -> set[str]:
    """The files that this round can leave to the last one.

    None, if the very same commit is reviewed again, since somebody wants a second reading. None either when a file
    has left the change, since the others may have relied on it.
    """
    is_rerun = (then.head, then.base, then.files) == (now.head, now.base, now.files)
    if not then.terms or then.terms != now.terms or is_rerun or not then.files.keys() <= now.files.keys():
        return set()
    return unchanged(then, now)
