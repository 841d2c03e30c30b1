"""What a review's card says beyond the others: what will be read, by whom, and at what cost."""

from collections.abc import Iterator, Sequence

from council.domain.card import Card
from council.domain.change import Change
from council.domain.cost import Cost
from council.domain.request import Request
from council.domain.unread import is_unread
from council.findings.estimates import CALLS_IN_A_BATCH, part_cost
from council.findings.parts import change_pieces, packed_by_family
from council.formats.review.fix_limits import GRAVE_ROUNDS, ROUNDS
from council.formats.review.independence import providers_label
from council.planning import estimates
from council.render.markdown import some


def settle_review(card: Card, change: Change, request: Request, checks: Sequence[str], limit: int) -> None:
    """`limit`: the bytes in one part."""
    sizes = [sum(piece.size for piece in part) for part in packed_by_family(change_pieces(change, limit), limit)]
    readers = card.seats[:1] if request.quick else card.seats
    calls = [part_cost(card, card.models[seat.model], size) for size in sizes for seat in readers]
    reserve = estimates.log_reserve(card, len(card.seats) * estimates.REPLY_TOKENS)
    card.estimate.whole = sum(calls + [part_cost(card, card.models[s.model], 0) for s in readers] * 2, Cost())
    card.estimate.first_round = sum(call.against_cap for call in calls[:CALLS_IN_A_BATCH]) + reserve
    card.estimate.minutes += len(calls) // CALLS_IN_A_BATCH
    states = [file.state for file in change.files]
    counts = ", ".join(
        f"{states.count(state):,} {state}" for state in ("sent", "skipped", "withheld") if state in states
    )
    parts = f", in {len(sizes)} parts" if len(sizes) > 1 else ""
    card.notices += [
        f"The text is no diff, so it is reviewed as a plan{parts}."
        if change.plan
        else f"The diff's files: {counts}{parts}.",
        *_limits_of(change),
        f"Council ({providers_label(card, request)}).",
        *(_fix_notices(card, change, checks) if request.fix else ()),
    ]


def _limits_of(change: Change) -> Iterator[str]:
    """What the outcome will not speak for."""
    if change.narrowed:
        yield f"Narrowed to {some(change.narrowed)}. It sets no status, and closes no finding elsewhere."
    if unread := [file.path for file in change.files if is_unread(file)]:
        yield f"It cannot pass, since nobody will read {some(unread, 5)}."


def _fix_notices(card: Card, change: Change, checks: Sequence[str]) -> list[str]:
    if change.plan:
        return ["A plan is not fixed, so --fix does nothing."]
    named = ", ".join(f"`{check}`" for check in checks)
    return [
        f"A fixer ({card.chair}) writes a patch for what is confirmed, and your files stay as they are. It takes up "
        f"to {ROUNDS} rounds, or {GRAVE_ROUNDS} while security or data is at stake, each at about the estimate.",
        "Your checks will run model-written code on this machine with no sandbox, in a copy of the checkout"
        + (f": {named}." if named else ". None is named; --check names one."),
    ]
