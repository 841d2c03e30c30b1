"""Findings are pooled, not voted on: anchored, merged, matched with what is known, and ranked."""

from collections.abc import Iterable, Sequence
from itertools import count

from council.domain.anchors import Code
from council.domain.base import Model, digest
from council.domain.duplicates import THRESHOLD, link, similarities
from council.domain.findings import Finding, Score
from council.domain.record import cut
from council.domain.replies.review import Raised

STATE_ORDER = ("confirmed", "unverified", "unanchored", "fixed", "withdrawn", "dismissed", "refuted")
NEAR_LINES = 5
# Place adds to the likeness of two texts, or takes from it. It never suffices alone: one line can hold two faults.
SAME_LINES, NEARBY, FAR_APART, OTHER_FILE = 0.10, 0.04, -0.15, -0.45
SAME_FINDER = -0.30
"""A seat that reports two things means two."""


class Ledger(Model):
    """What the rounds of one change have found so far."""

    round: int = 0
    digest: str = ""
    paths: list[str] = []
    findings: list[Finding] = []
    scores: list[Score] = []


def anchored(raised: Raised, finder: str, code: Code, round: int) -> Finding:
    finding = Finding(
        **raised.model_dump(include={"priority", "type", "concern", "size"}),
        title=raised.title if len(raised.title) <= 70 else f"{raised.title[:69]}…",
        path=raised.path[:500],
        line=raised.line if raised.line > 0 else None,
        quote=cut(raised.quote, 800),
        why=cut(raised.why, 1200),
        fix=cut(raised.fix, 600),
        finders=[finder],
        state="unanchored",
        round=round,
    )
    if anchor := code.anchor(raised.path, raised.line, raised.quote):
        return finding.model_copy(update=anchor._asdict() | {"quote": anchor.quote[:800], "state": "unverified"})
    return finding


def merged(findings: Sequence[Finding]) -> list[Finding]:
    """Duplicates become one, with every finder's name and the gravest priority."""
    alike = similarities([_words(finding) for finding in findings])
    for row, one in zip(alike, findings, strict=True):
        for column, other in enumerate(findings):
            row[column] += _by_place(one, other) + SAME_FINDER * (one.finders == other.finders)
    result = []
    for indexes in link(alike):
        group = [findings[index] for index in indexes]
        best = min(group, key=lambda f: (f.state == "unanchored", f.priority, f.line or 0, f.quote))
        result.append(
            best.model_copy(
                update={
                    "priority": min(f.priority for f in group),
                    "concern": next((f.concern for f in (best, *group) if f.concern != "other"), "other"),
                    "finders": list(dict.fromkeys(finder for f in group for finder in f.finders)),
                    "merged": len(group),
                }
            )
        )
    return result


def moved(known: Finding, code: Code) -> Finding | None:
    """An earlier finding at its place in today's code, or None when its quote is gone."""
    anchor = code.anchor(known.path, known.line, known.quote, removed=known.removed)
    return known.model_copy(update=anchor._asdict()) if anchor else None


def identified(fresh: list[Finding], known: Sequence[Finding], code: Code) -> list[Finding]:
    """Gives each finding the id of the known one that it repeats, however it is worded, or else a new id."""
    today = [moved(each, code) or each.model_copy(update={"line": None}) for each in known]
    alike = similarities([_words(finding) for finding in (*fresh, *known)])
    scores = [
        (alike[new][len(fresh) + old] + _by_place(fresh[new], today[old]), new, old)
        for new in range(len(fresh))
        for old in range(len(known))
    ]
    taken: set[str] = set()
    for score, new, old in sorted(scores, reverse=True):
        finding, earlier = fresh[new], known[old]
        if score >= THRESHOLD and not finding.id and earlier.id not in taken:
            taken.add(earlier.id)
            finding.id, finding.round = earlier.id, min(earlier.round, finding.round)
            if earlier.state == "dismissed":
                finding.state, finding.reason = "dismissed", earlier.reason
    taken |= {each.id for each in known}
    for finding in (finding for finding in fresh if not finding.id):
        # From the place alone, so that a machine with no memory gives a reworded or moved finding the same id.
        first_line = "".join(finding.quote.strip().partition("\n")[0].split())
        finding.id = next(
            id for n in count() if (id := f"F-{digest(finding.path, first_line, n, length=6)}") not in taken
        )
        taken.add(finding.id)
    return fresh


def carried_over(earlier: Finding, code: Code, *, changed: bool) -> Finding:
    """An open finding that nobody raised again. Silence does not close it: its quote or a refuter must."""
    unseen = code.change and any(f.path == earlier.path and f.state != "sent" for f in code.change.files)
    if earlier.state == "unanchored":
        return earlier.model_copy(update={"state": "withdrawn", "reason": "It was not raised again."})
    if today := earlier if unseen else moved(earlier, code):
        return today.model_copy(update={"state": "unverified"} if changed and not unseen else {})
    return earlier.model_copy(update={"state": "fixed", "reason": "The quoted code is gone."})


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    def key(f: Finding) -> tuple[object, ...]:
        return max(1, STATE_ORDER.index(f.state)), f.priority, -len(f.finders), f.path, f.line or 0, f.id

    return sorted(findings, key=key)


def _words(finding: Finding) -> str:
    return f"{finding.title}. {finding.why}"


def _by_place(one: Finding, other: Finding) -> float:
    if one.path != other.path:
        return OTHER_FILE
    if one.line is None or other.line is None or "unanchored" in (one.state, other.state):
        return 0.0
    gap = max(one.line, other.line) - min(one.end_line or one.line, other.end_line or other.line)
    return SAME_LINES if gap <= 0 else NEARBY if gap <= NEAR_LINES else FAR_APART
