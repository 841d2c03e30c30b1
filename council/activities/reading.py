"""Plans what the seats of a review or an audit will read."""

import asyncio
import json
from collections import Counter, defaultdict

from council.activities.office import Office
from council.cards import DISMISSED, PREVIOUS, READ, Case
from council.domain.anchors import Code
from council.domain.base import Model
from council.domain.card import Card
from council.domain.change import Change
from council.domain.cost import tokens_in
from council.domain.findings import Finding
from council.domain.pooling import Ledger
from council.domain.portions import (
    NO_PATCH,
    PIECE_BYTES,
    Assignment,
    Piece,
    by_risk,
    change_pieces,
    is_within,
    numbered,
    overview_of,
    owners,
    packed,
    pieces_of,
    portion_bytes,
    portion_text,
)
from council.domain.record import Record
from council.domain.review_card import portion_cost, reading_allowance
from council.domain.review_messages import PlanReading, Portion, ReadingPlan
from council.ledgers import Ledgers, ledger_of, shared_dismissals

Portions = list[tuple[str | None, list[Piece]]]


class Known(Model):
    """What was known when the council began. It is kept, so that a resumed council asks the same again."""

    ledger: Ledger
    dismissed: list[Finding]
    continues: bool = False
    """The ledger is that of the audit being continued, whose findings stay as they are."""


async def plan_reading(office: Office, given: PlanReading) -> ReadingPlan:
    case, shelf = await office.case(given.place), office.store.council(given.place.council)
    change, ledger = case.change, (await known_to(office, given.place.council, case)).ledger
    areas: dict[str, list[str]] = {}
    if change:
        assignment, portions = await asyncio.to_thread(_of_change, change, given.card)
    else:
        owner = await asyncio.to_thread(owners, case.audited, given.areas)
        assignment, portions = await asyncio.to_thread(_of_tree, case, given.card, owner)
        folders = {seat: Counter(p.rpartition("/")[0] or p for p in owner if owner[p] == seat) for seat in given.areas}
        areas = {seat: [folder for folder, _ in counts.most_common(20)] for seat, counts in folders.items()}
    stored, overview = [], overview_of(change, portion_bytes(given.card)) if change else []
    for seat, pieces in portions:
        ref = await shelf.keep(text := portion_text(pieces, overview))
        assignment.portions[ref] = [piece.key for piece in pieces]
        stored.append(Portion(ref=ref, tokens=tokens_in(text), seat=seat))
    code = Code(change, case.snapshot.read, case.snapshot.matching)
    return ReadingPlan(
        ref=await shelf.keep(assignment.model_dump_json()),
        portions=stored,
        round=ledger.round + 1 if change else 1,
        digest=change.digest if change else "",
        commit=change.head if change else None,
        is_plan=bool(change and change.plan),
        is_applied=await asyncio.to_thread(lambda: all(map(code.is_applied, code.files))),
        areas=areas,
        scores=ledger.scores,
    )


async def known_to(office: Office, council: str, case: Case) -> Known:
    shelf = office.store.council(council)
    if known := await shelf.load("known.json", Known):
        return known
    known = Known(ledger=Ledger(), dismissed=shared_dismissals(case.snapshot.attachment(DISMISSED)))
    if project := case.snapshot.pack.project:
        ledgers = Ledgers(office.store, project)
        known.dismissed += await ledgers.dismissed()
        # Nothing but its branch ties an unnamed change to the last. With no file in common, it is another change.
        paths = [file.path for file in case.change.files] if case.change and not case.request.change else None
        known.ledger = await ledgers.load(case.change_key, paths) if case.change_key else known.ledger
    # A dismissal holds for as long as it is listed, not for as long as a ledger remembers it.
    for finding in known.ledger.findings:
        finding.state = "withdrawn" if finding.state == "dismissed" else finding.state
    data = case.snapshot.attachment(PREVIOUS)
    if data and (previous := ledger_of(Record.model_validate_json(data))).round:
        ids = {finding.id for finding in previous.findings}
        closed = [f.model_copy(update={"state": "withdrawn"}) for f in known.ledger.findings if f.id not in ids]
        known.ledger = previous.model_copy(update={"findings": previous.findings + closed})
        known.continues = bool(case.request.continues)
    await shelf.put("known.json", known)
    return known


def _of_change(change: Change, card: Card) -> tuple[Assignment, Portions]:
    limit = portion_bytes(card)
    pieces, states = list(change_pieces(change, limit)), Counter(file.state for file in change.files)
    unread = {file.path: 0 for file in change.files if file.reason == NO_PATCH}
    assignment = Assignment(sizes=unread, skipped=states["skipped"] - len(unread), withheld=states["withheld"])
    for piece in pieces:
        assignment.sizes[piece.path] = assignment.sizes.get(piece.path, 0) + piece.size
        assignment.pieces.setdefault(piece.path, []).append(piece.key)
    return assignment, [(None, portion) for portion in packed(pieces, limit)]


def _of_tree(case: Case, card: Card, owner: dict[str, str]) -> tuple[Assignment, Portions]:
    """The riskiest files first, for as long as the money lasts. What an earlier audit read unchanged is passed."""
    limit, allowance = portion_bytes(card), reading_allowance(card)
    before: dict[str, list[str]] = json.loads(case.snapshot.attachment(READ) or "{}")
    models = {seat.role: card.models[seat.model] for seat in card.seats}
    folders = case.request.paths or ["."]
    kept_out = Counter(f.state for f in case.snapshot.pack.withheld if any(is_within(f.path, p) for p in folders))
    assignment = Assignment(
        sizes={path: case.audited[path] for path in by_risk(case.audited, case.request.focus)},
        read_before=[key for keys in before.values() for key in keys],
        skipped=len(case.covered) - len(case.audited) + kept_out["skipped"],
        withheld=kept_out["withheld"],
    )
    portions: Portions = []
    filling: dict[str, list[Piece]] = {}
    filled: dict[str, int] = defaultdict(int)
    spent, is_full = 0.0, False
    for path in assignment.sizes:
        if is_full and path not in before:
            continue
        seat = owner[path]
        pieces = pieces_of(path, path, numbered(case.snapshot.read(path) or ""), min(limit, PIECE_BYTES))
        assignment.pieces[path] = [piece.key for piece in pieces]
        for piece in (piece for piece in pieces if piece.key not in before.get(path, ())):
            fresh = seat not in filling or filled[seat] + piece.size > limit
            overhead = 0 if fresh else portion_cost(card, models[seat], 0).against_cap
            spent += portion_cost(card, models[seat], piece.size).against_cap - overhead
            if is_full := is_full or (spent > allowance and bool(portions)):
                break
            if fresh:
                filling[seat], filled[seat] = [], 0
                portions.append((seat, filling[seat]))
            filling[seat].append(piece)
            filled[seat] += piece.size
    return assignment, portions
