"""What a review's or an audit's card says beyond the others: what will be read, by whom, and at what cost."""

from collections.abc import Sequence
from math import ceil

from council.domain import budget
from council.domain.card import Card
from council.domain.change import Change
from council.domain.cost import BYTES_PER_TOKEN, Cost, dollars
from council.domain.fixing import GRAVE_ROUNDS, ROUNDS
from council.domain.models import ModelInfo
from council.domain.portions import change_pieces, packed, portion_bytes
from council.domain.request import Request

CALLS_IN_A_BATCH = 24
"""The cap is checked between batches, so that a large review reads what it can pay for."""
PROVIDERS_WANTED = 3
REFUTATION_SHARE = 0.3
NUMBERING = 1.15
"""Line numbers make a text this much longer."""


def providers_label(card: Card, *, named: bool) -> str:
    """Two models of one vendor count as one provider."""
    vendors = {card.models[seat.model].vendor for seat in card.seats if seat.state == "ready"}
    on_card = len({card.models[seat.model].vendor for seat in card.seats})
    causes = [seat.reason.split(". ")[0].rstrip(".") for seat in card.seats if seat.reason]
    if on_card < PROVIDERS_WANTED:
        lacking = "third" if on_card == 2 else "second or third"
        causes.append(f"no {lacking} provider {'among the members named' if named else 'configured'}")
    label = f"{len(vendors)} of {max(on_card, PROVIDERS_WANTED)} providers"
    return f"{label}: {'; '.join(dict.fromkeys(causes))}" if causes else label


def members_are_named(request: Request) -> bool:
    return bool(request.members or request.seats or request.model)


def portion_cost(card: Card, model: ModelInfo, size: float) -> Cost:
    own = int(size / BYTES_PER_TOKEN) + budget.TOOL_TOKENS * card.tools
    return budget.call_cost(model, card.brief_tokens, own)


def settle_review(card: Card, change: Change, request: Request, checks: Sequence[str] = ()) -> None:
    limit = portion_bytes(card)
    sizes = [sum(piece.size for piece in portion) for portion in packed(change_pieces(change, limit), limit)]
    calls = [portion_cost(card, card.models[seat.model], size) for size in sizes for seat in card.seats]
    reserve = budget.log_reserve(card, len(card.seats) * budget.REPLY_TOKENS)
    card.estimate.whole = sum(calls + [portion_cost(card, card.models[s.model], 0) for s in card.seats] * 2, Cost())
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
        f"Council ({providers_label(card, named=members_are_named(request))}).",
        *(_fix_notices(card, change, checks) if request.fix else ()),
    ]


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


def reading_allowance(card: Card) -> float:
    """What an audit may spend on reading, after the chair's calls and the money kept for refutation."""
    return (card.cap - 3 * budget.log_reserve(card, 0)) * (1 - REFUTATION_SHARE)


def settle_audit(card: Card, size: int) -> None:
    limit, length = portion_bytes(card), size * NUMBERING
    # However little is read, the last portion of each seat is on average half empty, and costs as much to open.
    full, begun = max(ceil(length / limit), 1), len(card.seats) // 2
    portions = full + begun
    each = [portion_cost(card, card.models[seat.model], length / portions) for seat in card.seats]
    reading = sum(cost.against_cap for cost in each) / len(each) * portions
    opening = sum(portion_cost(card, card.models[s.model], 0).against_cap for s in card.seats) / len(each) * begun
    chair = 3 * budget.log_reserve(card, 0)
    share = max(0.0, min(1.0, (reading_allowance(card) - opening) / (reading - opening))) if reading else 1.0
    calls = ceil(portions * share / (1 - REFUTATION_SHARE))
    card.estimate.whole = sum((each[number % len(each)] for number in range(calls)), Cost(usd=chair))
    card.estimate.whole.usd = min(card.estimate.whole.usd, card.cap)
    card.estimate.first_round = chair + max(cost.against_cap for cost in each) / (1 - REFUTATION_SHARE)
    card.estimate.minutes += calls // CALLS_IN_A_BATCH
    if share < 1:
        everything = dollars(reading / (1 - REFUTATION_SHARE) + chair)
        card.notices += [
            f"{dollars(card.cap)} reads about {share:.0%}, the riskiest first; all of it costs about {everything}. "
            "`--continue` reads on from there."
        ]
