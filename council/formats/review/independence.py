"""How many independent providers took part in a review."""

from council.domain.card import Card
from council.domain.request import Request

PROVIDERS_WANTED = 3


def providers_label(card: Card, request: Request) -> str:
    """Two models of one vendor count as one provider."""
    causes = [seat.reason.split(". ")[0].rstrip(".") for seat in card.seats if seat.reason]
    if request.quick:
        return "; ".join([_quick_label(card), *dict.fromkeys(causes)])
    vendors = {card.models[seat.model].vendor for seat in card.seats if seat.state == "ready"}
    on_card = len({card.models[seat.model].vendor for seat in card.seats})
    if on_card < PROVIDERS_WANTED:
        lacking = "third" if on_card == 2 else "second or third"
        are_named = request.members or request.seats or request.model
        causes.append(f"no {lacking} provider {'among the members named' if are_named else 'configured'}")
    label = f"{len(vendors)} of {max(on_card, PROVIDERS_WANTED)} providers"
    return f"{label}: {'; '.join(dict.fromkeys(causes))}" if causes else label


def _quick_label(card: Card) -> str:
    reader, *others = [seat for seat in card.seats if seat.state == "ready"] or card.seats
    checkers = [s.role for s in others if card.models[s.model].vendor != card.models[reader.model].vendor]
    checked = f"{' or '.join(checkers)} checks what would block" if checkers else "no other provider checks it"
    return f"quick review: {reader.role} alone reads, and {checked}"
