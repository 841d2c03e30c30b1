"""Plans what the seats of a review or an audit will read."""

import asyncio
import json
from collections import Counter, defaultdict
from functools import partial

from council.activities.dependencies import Dependencies
from council.activities.remembering import known_to
from council.domain.base import digest
from council.domain.card import Card
from council.domain.change import Change
from council.domain.cost import tokens_in
from council.domain.review_minutes import Seen
from council.domain.unread import coverage_of_unsent
from council.findings.cutting import FILE_MARGIN
from council.findings.estimates import part_cost
from council.findings.ledgers import Ledger
from council.findings.messages import PlanReading, ReadingPlan, StoredPart
from council.findings.parts import (
    PIECE_BYTES,
    Assignment,
    Piece,
    change_pieces,
    is_within,
    numbered,
    overview_as_released,
    overview_of,
    packed,
    packed_by_family,
    part_bytes,
    part_text,
    pieces_of,
)
from council.findings.rounds import read_already, seen_in, terms_of
from council.formats.audit.areas import by_risk, owners
from council.formats.audit.card import reading_allowance
from council.intake.case import PREVIOUS, READ, Case

Parts = list[tuple[str | None, list[Piece]]]


async def plan_reading(deps: Dependencies, given: PlanReading) -> ReadingPlan:
    """The plan is kept, so that a resumed council reads the same parts, whatever its cap and our layout are by then."""
    folder, name = deps.store.council(given.place.council), f"plans/{digest(given.place.snapshot, given.areas)}.json"
    if not (plan := await folder.load(name, ReadingPlan)):
        await folder.put(name, plan := await _planned(deps, given))
    return plan


async def _planned(deps: Dependencies, given: PlanReading) -> ReadingPlan:
    case, folder = await deps.case(given.place), deps.store.council(given.place.council)
    change, ledger = case.change, (await known_to(deps, given.place.council, case)).ledger
    areas: dict[str, list[str]] = {}
    seen, unchanged, overview = Seen(), set[str](), list[str]()
    if change:
        limit, seen = part_bytes(given.card, case.spec), await asyncio.to_thread(seen_in, change)
        seen.terms = terms_of(change, case.request, case.snapshot.pack, given.card)
        unchanged = read_already(ledger.seen, seen) if _may_build_on(ledger, case, given) else set()
        assignment, parts = await asyncio.to_thread(_of_change, change, limit, unchanged, given.as_released)
        overview = (
            overview_as_released(change, limit)
            if given.as_released
            else await asyncio.to_thread(overview_of, change, limit, len(parts), unchanged)
        )
    else:
        owner = await asyncio.to_thread(owners, case.audited, given.areas)
        assignment, parts = await asyncio.to_thread(_of_tree, case, given.card, owner, given.as_released)
        folders = {seat: Counter(p.rpartition("/")[0] or p for p in owner if owner[p] == seat) for seat in given.areas}
        areas = {seat: [folder for folder, _ in counts.most_common(20)] for seat, counts in folders.items()}
    stored = []
    for seat, pieces in parts:
        ref = await folder.keep(text := part_text(pieces, overview))
        assignment.parts[ref] = [piece.key for piece in pieces]
        stored.append(StoredPart(ref=ref, tokens=tokens_in(text), seat=seat))
        if seat and not given.as_released:
            stored[-1].folders = list(dict.fromkeys(p.path.rpartition("/")[0] or p.path for p in pieces))[:20]
    code = case.code()
    return ReadingPlan(
        ref=await folder.keep(assignment.model_dump_json()),
        parts=stored,
        round=ledger.round + 1 if change else 1,
        digest=change.digest if change else "",
        seen=seen,
        unchanged=len(unchanged & assignment.pieces.keys()),
        commit=change.head if change else None,
        is_plan=bool(change and change.plan),
        is_applied=await asyncio.to_thread(lambda: all(map(code.is_applied, code.files))),
        areas=areas,
        scores=ledger.scores,
    )


def _may_build_on(ledger: Ledger, case: Case, given: PlanReading) -> bool:
    """For a change that is followed from push to push. Only a new reading can drop a finding that has no anchor."""
    is_followed = bool(case.request.pr or case.request.change or case.snapshot.attachment(PREVIOUS))
    threshold = case.request.fail_on or "P1"
    is_in_doubt = any(each.state == "unanchored" and each.priority <= threshold for each in ledger.findings)
    return is_followed and not (is_in_doubt or given.as_released or given.place.origin)


def _of_change(change: Change, limit: int, unchanged: set[str], as_released: bool) -> tuple[Assignment, Parts]:
    pieces, unsent = list(change_pieces(change, limit, as_released=as_released)), coverage_of_unsent(change.files)
    assignment = Assignment(
        sizes=dict.fromkeys(unsent.unread_paths, 0), skipped=unsent.skipped, withheld=unsent.withheld
    )
    for piece in pieces:
        assignment.sizes[piece.path] = assignment.sizes.get(piece.path, 0) + piece.size
        assignment.pieces.setdefault(piece.path, []).append(piece.key)
    assignment.read_before = [piece.key for piece in pieces if piece.path in unchanged]
    parts = (packed if as_released else packed_by_family)([p for p in pieces if p.path not in unchanged], limit)
    return assignment, [(None, part) for part in parts]


def _of_tree(case: Case, card: Card, owner: dict[str, str], as_released: bool) -> tuple[Assignment, Parts]:
    """The riskiest files first, for as long as the money lasts. What an earlier audit read unchanged is passed."""
    limit, allowance = part_bytes(card, case.spec), reading_allowance(card)
    before: dict[str, list[str]] = json.loads(case.snapshot.attachment(READ) or "{}")
    models = {seat.role: card.models[seat.model] for seat in card.seats}
    folders = case.request.paths or ["."]
    kept_out = Counter(f.state for f in case.snapshot.pack.withheld if any(is_within(f.path, p) for p in folders))
    assignment = Assignment(
        sizes={path: case.audited[path] for path in by_risk(case.audited, case.request.focus)},
        read_before=[key for keys in before.values() for key in keys],
        skipped=len(case.covered) - len(case.audited) + kept_out["skipped"] - len(case.unreadable),
        withheld=kept_out["withheld"],
    )
    parts: Parts = []
    filling: dict[str, list[Piece]] = {}
    filled: dict[str, int] = defaultdict(int)
    spent, is_full = 0.0, False
    for path in assignment.sizes:
        if is_full and path not in before:
            continue
        seat = owner[path]
        cut = partial(pieces_of, path, path, numbered(case.snapshot.read(path) or ""), min(limit, PIECE_BYTES))
        pieces = cut(None)  # as the first release cut it, which may have read some of it so
        if not as_released and not any(piece.key in before.get(path, ()) for piece in pieces):
            pieces = cut(FILE_MARGIN)
        assignment.pieces[path] = [piece.key for piece in pieces]
        for piece in (piece for piece in pieces if piece.key not in before.get(path, ())):
            fresh = seat not in filling or filled[seat] + piece.size > limit
            overhead = 0 if fresh else part_cost(card, models[seat], 0).against_cap
            spent += part_cost(card, models[seat], piece.size).against_cap - overhead
            if is_full := is_full or (spent > allowance and bool(parts)):
                break
            if fresh:
                filling[seat], filled[seat] = [], 0
                parts.append((seat, filling[seat]))
            filling[seat].append(piece)
            filled[seat] += piece.size
    assignment.sizes |= dict.fromkeys(case.unreadable, 0)
    return assignment, parts
