"""From the request to a card that the user has approved."""

from temporalio.exceptions import FailureError

from council.domain.budget import call_cost
from council.domain.card import Card
from council.domain.commands import Command
from council.domain.cost import dollars
from council.domain.drafting import remembered_model_choices, with_draft
from council.domain.edits import edit
from council.domain.errors import BadInput
from council.domain.events import CardDrawn, FilesListed
from council.domain.formats import CHAIR
from council.domain.messages import SETTLE_CARD, OnCard, Prepared
from council.domain.replies.planning import CardDraft
from council.workflows.calls import Ask
from council.workflows.clerk import Clerk, Stopped, cause_of, is_refusal
from council.workflows.gates import Gates
from council.workflows.meeting import Meeting

VERBS = ["go", "swap", "drop", "add", "question", "options", "budget", "abort"]


async def approved_card(clerk: Clerk, gates: Gates, prepared: Prepared, by_rules: Card) -> Card:
    journal = clerk.journal
    card = journal.card or await _settled(clerk, prepared, await _drafted(clerk, gates, prepared, by_rules))
    journal.card = card
    clerk.emit(CardDrawn(card=card))
    clerk.begin("plan")
    if card.format == "experts" and not card.question:
        goal = await gates.question("goal", "What should the experts work on?", str)
        if not goal:
            raise Stopped("aborted", "The experts were given no goal. Say what they should work on.")
        card = await _redrawn(clerk, prepared, edit(card, Command("question", goal), prepared.bench))

    def accept(command: Command) -> Card | str:
        needed = clerk.record.cost.against_cap + card.estimate.first_round
        if command.verb == "go" and card.cap < needed:
            raise BadInput(
                f"The cap of {dollars(card.cap)} is too low: the first round and the log take about "
                f"{dollars(needed)}. Raise the budget, or use fewer seats or files."
            )
        return command.verb if command.verb in ("go", "abort") else edit(card, command, prepared.bench)

    while not journal.approved:
        reply = await gates.choose("plan", "plan", card.text, VERBS, accept, unattended="go")
        if reply == "abort":
            raise Stopped("aborted", "The user aborted it at the card.")
        if isinstance(reply, Card):
            card = await _redrawn(clerk, prepared, reply)
        journal.approved = reply == "go"
    clerk.emit(FilesListed(files=card.files))
    return card.model_copy(deep=True)


async def _redrawn(clerk: Clerk, prepared: Prepared, card: Card) -> Card:
    try:
        clerk.journal.card = await _settled(clerk, prepared, card)
    except FailureError as error:
        if not is_refusal(error):
            raise
        clerk.remark("notice", f"The card is unchanged. {cause_of(error)}")
    assert clerk.journal.card
    clerk.emit(CardDrawn(card=clerk.journal.card))
    return clerk.journal.card


async def _settled(clerk: Clerk, prepared: Prepared, card: Card) -> Card:
    return await clerk.quickly(SETTLE_CARD, OnCard(place=prepared.place, card=card))


async def _drafted(clerk: Clerk, gates: Gates, prepared: Prepared, card: Card) -> Card:
    """One call to the chair, which sees no file's content. When it cannot help, rules alone draft the card."""
    request, bench, chair = prepared.request, prepared.bench, card.models[card.chair]
    if card.format in ("review", "board", "panel") or (card.format == "experts" and not card.question):
        return card  # nothing on these cards is the chair's to choose
    if chair.tiny:
        return card.model_copy(update={"by_rules": "the chair's model is too small to draft it"})
    if card.cap < card.estimate.first_round + call_cost(chair, 0, 0).against_cap:
        return card.model_copy(update={"by_rules": "the cap leaves no room for the chair's draft"})
    picks = None if prepared.roster_is_given else card.shape.seats
    choices = {
        "roles": list(bench.roles) if picks == "roles" else [],
        "viewpoints": ["yes"] * (picks == "viewpoints"),
        "experts": ["yes"] * (card.format == "experts"),
        "lessons": ["yes"] * prepared.has_lessons,
        "models": ["default", *remembered_model_choices(bench)] if prepared.has_lessons else [],
    }
    given = {
        "format": card.format,
        "request": card.question,
        "picks": picks,
        "seats": [seat.role for seat in card.seats],
    }
    meeting = Meeting(clerk, gates, prepared, card)
    ask = Ask(None, "plan", CardDraft, prompt="card", given=given, choices=choices, effort="low", optional=True)
    said = await meeting.wave([ask], reserved=True)
    clerk.journal.carried = clerk.record.cost  # a resumed council has the card, and does not draft it again
    if not said:
        return card.model_copy(update={"by_rules": f"the chair could not draft it: {meeting.failures[CHAIR]}"})
    return with_draft(card, said[0].reply, request, bench, roster_is_given=prepared.roster_is_given)
