"""Findings are pooled, not voted on: anchored, merged, and matched with what is known."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from math import inf, sqrt
from typing import get_args

from council.domain.base import digest
from council.domain.duplicates import link, similarities
from council.domain.findings import Finding, Quoted
from council.domain.pack import MASK
from council.domain.replies.base import Confidence
from council.domain.shortening import clipped, cut
from council.findings.anchors import Anchor, Code
from council.findings.replies import Raised

# Place can only rule a match out: one line can hold two faults. These are the least likeness of two texts.
SAME_FAULT = 0.29
REPEATED = 0.8
"""A seat that reports two things means two, unless it says the same again."""
REWORDED = 0.12
"""For a known finding of the same concern, on the same lines."""
FURTHER_BY_LINE = 0.02
NEAR_LINES = 15
"""Further apart, the same words mean the same mistake made twice."""
MOST_OTHER_TITLES = 4
MOST_FORMER_QUOTES = 4
"""Enough for the longest fix loop."""
MOST_REPLACING_LINES = 12
STOCK_PHRASE = 25
"""Bytes. So short a reason, such as "It crashes.", fits any fault."""


def anchored(raised: Raised, finder: str, code: Code, round: int) -> Finding:
    finding = Finding(
        **raised.model_dump(include={"priority", "type", "concern", "size", "confidence"}),
        title=clipped(raised.title, 70),
        path=next(iter(code.paths(raised.path)), raised.path)[:500],
        line=raised.line if raised.line > 0 else None,
        quote=cut(raised.quote, 800),
        why=cut(raised.why, 1200),
        fix=cut(raised.fix, 600),
        finders=[finder],
        state="unanchored",
        round=round,
    )
    if anchor := code.anchor(raised.path, raised.line, raised.quote):
        found = {"quote": anchor.quote[:800], "state": "unverified", "replacement": _replacement(raised, anchor)}
        return finding.model_copy(update=anchor._asdict() | found)
    return finding


def _replacement(raised: Raised, anchor: Anchor) -> str | None:
    """Only where it can be applied as it is: for whole lines that are still there, with no mask on either side."""
    new, old = raised.replacement.replace("\r\n", "\n").strip("\n"), anchor.quote
    is_whole = raised.quote.split() == old.split() and old.count("\n") == anchor.end_line - anchor.line
    if not new.strip() or new == old or not is_whole or anchor.removed or MASK in old + new or len(old) >= 800:
        return None
    if "\n" not in new and new == new.lstrip():  # models often drop the indentation of a single line
        new = old[: len(old) - len(old.lstrip())] + new
    return new if new != old and new.count("\n") < MOST_REPLACING_LINES and len(new) <= 1200 else None


def merged(findings: Sequence[Finding]) -> list[Finding]:
    """Duplicates become one, with every finder's name and the gravest priority."""
    result = []
    for same_file in _by_path(findings).values():
        margins = [
            [alike - _needed(one, other) for alike, other in zip(row, same_file, strict=True)]
            for row, one in zip(_likeness(same_file), same_file, strict=True)
        ]
        result += [_as_one([same_file[index] for index in indexes]) for indexes in link(margins, 0.0)]
    return result


def _needed(one: Finding, other: Finding) -> float:
    if one.finders == other.finders:
        return inf if _gap(one, other) else REPEATED
    return SAME_FAULT + _for_distance(one, other)


def _as_one(group: list[Finding]) -> Finding:
    best = min(group, key=lambda f: (f.state == "unanchored", f.priority, f.line or 0, f.quote))
    return best.model_copy(
        update={
            "priority": min(f.priority for f in group),
            "concern": next((f.concern for f in (best, *group) if f.concern != "other"), "other"),
            "finders": list(dict.fromkeys(finder for f in group for finder in f.finders)),
            "merged": len(group),
            "confidence": next((c for c in get_args(Confidence) if any(f.confidence == c for f in group)), None),
            "also": _other_titles(best, [f.title for f in group]),
        }
    )


def _other_titles(finding: Finding, titles: list[str]) -> list[str]:
    return [title for title in dict.fromkeys(titles) if title != finding.title][:MOST_OTHER_TITLES]


def moved(known: Finding, code: Code) -> Finding | None:
    """An earlier finding at its place in today's code, or None when all that it has quoted is gone."""
    for each in _as_ever_quoted(known):
        anchor = code.anchor(each.path, each.line, each.quote, removed=each.removed)
        if anchor is None and each.is_open and not each.removed:
            anchor = code.under_another_name(each.path, each.line, each.quote)
        if anchor:
            replacement = known.replacement if anchor.quote == known.quote else None
            return each.model_copy(update=anchor._asdict() | {"replacement": replacement})
    return None


def _as_ever_quoted(known: Finding) -> Iterator[Finding]:
    yield known
    for each in known.formerly:
        yield known.model_copy(update=dict(each) | {"code": "", "formerly": _former_quotes(known, each.quote)})


def _former_quotes(known: Finding, today: str) -> list[Quoted]:
    own = [Quoted(quote=known.quote[:200], line=known.line, removed=known.removed)] * (known.state != "unanchored")
    return [each for each in own + known.formerly if each.quote != today[:200]][:MOST_FORMER_QUOTES]


def identified(fresh: list[Finding], known: Sequence[Finding], code: Code) -> list[Finding]:
    """Gives each finding the id of the known one that it repeats, however it is worded, or else a new id."""
    taken: set[str] = set()
    by_path, known_by_path, by_id = _by_path(fresh), defaultdict(list), {each.id: each for each in known}
    for each in known:
        if each.is_open or not by_path.keys().isdisjoint([each.path, *code.paths(each.path)]):
            today = moved(each, code) or each.model_copy(update={"line": None})
            known_by_path[today.path].append(today)
    for path, new in by_path.items():
        old = known_by_path[path]
        alike = _likeness([*new, *old]) if old else []
        margins = [
            (alike[n][len(new) + o] - _needed_to_repeat(new[n], old[o]), -_gap(new[n], old[o]), n, o)
            for n in range(len(new))
            for o in range(len(old))
        ]
        for margin, _, n, o in sorted(margins, reverse=True):
            if margin >= 0 and not new[n].id and old[o].id not in taken:
                taken.add(old[o].id)
                _repeat(new[n], old[o])
                new[n].formerly = _former_quotes(old[o] if old[o].line else by_id[old[o].id], new[n].quote)
    taken |= by_id.keys()
    for finding in (finding for finding in fresh if not finding.id):
        finding.id = new_id(finding, taken)
        taken.add(finding.id)
    return fresh


def new_id(finding: Finding, taken: Collection[str]) -> str:
    """From the place alone, so that a machine with no memory gives a reworded or moved finding the same id."""
    first_line = "".join(finding.quote.strip().partition("\n")[0].split())
    return next(id for n in count() if (id := f"F-{digest(finding.path, first_line, n, length=6)}") not in taken)


def is_same_fault(known: Finding, other: Finding) -> bool:
    """Of two findings that got the same id from their line."""
    is_like_it = known.concern == other.concern and known.priority <= other.priority
    return _likeness([known, other])[0][1] >= (REWORDED if is_like_it else SAME_FAULT)


def _needed_to_repeat(fresh: Finding, known: Finding) -> float:
    """A dismissal is slow to cover something graver than what the user saw."""
    same_lines = known.line and fresh.state != "unanchored" and not _gap(fresh, known)
    graver = known.state == "dismissed" and fresh.priority < known.priority
    if same_lines and fresh.concern == known.concern and not graver:
        return REWORDED
    # Where either has no place in today's code, words alone must show that it is what the user judged.
    if known.state == "dismissed" and (known.line is None or fresh.state == "unanchored"):
        return REPEATED
    return SAME_FAULT + _for_distance(fresh, known)


def _repeat(fresh: Finding, known: Finding) -> None:
    """A weaker report of an open finding takes nothing from it."""
    fresh.id, fresh.group, fresh.round = known.id, known.group, min(known.round, fresh.round)
    if known.is_standing and known.line:
        fresh.priority = min(fresh.priority, known.priority)
        fresh.also = _other_titles(fresh, [known.title, *fresh.also])
        if fresh.state == "unanchored":
            fresh.state = "unverified"
            for name in Anchor._fields:
                setattr(fresh, name, getattr(known, name))


def carried_over(earlier: Finding, code: Code, known: Collection[Finding] = (), *, changed: bool) -> Finding:
    """An open finding that nobody raised again. Silence does not close it: its quote or a refuter must."""
    unseen = code.change and any(f.path == earlier.path and f.state != "sent" for f in code.change.files)
    if earlier.state == "unanchored":
        return earlier.model_copy(update={"state": "withdrawn", "reason": "It was not raised again."})
    in_doubt = {"state": "unverified", "checked_by": None, "reason": "", "unanimous": False}
    if today := earlier if unseen else moved(earlier, code):
        return today.model_copy(update=in_doubt if changed and not unseen else {})
    for each in _as_ever_quoted(earlier) if earlier.state == "confirmed" else ():
        if trace := code.trace_of(each, known):
            return each.model_copy(update=in_doubt | trace._asdict() | {"end_line": None, "replacement": None})
    return earlier.model_copy(update={"state": "fixed", "checked_by": None, "reason": "The quoted code is gone."})


def still_confirmed(today: Finding, known: Finding) -> Finding:
    """While the diff is the same, a verdict is not asked for again: only a person can close it."""
    if today.state == "unanchored":
        return known
    verdict = known.model_dump(include={"state", "checked_by", "reason", "unanimous"})
    return today.model_copy(update=verdict | {"priority": min(today.priority, known.priority)})


def _by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    by_path = defaultdict(list)
    for finding in findings:
        by_path[finding.path].append(finding)
    return by_path


def _likeness(findings: Sequence[Finding]) -> list[list[float]]:
    """Words of the quoted code say where a fault is, not what it is, so texts must be alike without them too."""

    def without_code(text: str, finding: Finding) -> str:
        quoted = set(re.findall(r"\w+", f"{finding.path} {finding.code or finding.quote}".lower(), re.A))
        return re.sub(r"\w+", lambda word: "" if word[0].lower() in quoted else word[0], text, flags=re.A)

    texts = [f"{f.title}. {f.why}" if len(f.why.encode()) > STOCK_PHRASE else f.title for f in findings]
    # A text that is all code has nothing else to be judged by.
    bare = [
        own if re.search(r"\w", own) else text
        for text, own in zip(texts, map(without_code, texts, findings), strict=True)
    ]
    pairs = zip(similarities(texts), similarities(bare), strict=True)
    return [[sqrt(a * b) for a, b in zip(*rows, strict=True)] for rows in pairs]


def _gap(one: Finding, other: Finding) -> int:
    """How many lines apart. 0 where they overlap, or where one has no sure place."""
    if one.line is None or other.line is None or "unanchored" in (one.state, other.state):
        return 0
    return max(0, max(one.line, other.line) - min(one.end_line or one.line, other.end_line or other.line))


def _for_distance(one: Finding, other: Finding) -> float:
    return FURTHER_BY_LINE * gap if (gap := _gap(one, other)) <= NEAR_LINES else inf
