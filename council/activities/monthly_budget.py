"""Grants councils their holds on the month's budget, and writes down what they spent."""

import asyncio
import logging

from council.activities.dependencies import Dependencies
from council.activities.stored_answers import all_answers, stored_cost
from council.meeting.journal import Held
from council.meeting.messages import Hold, Save
from council.storage.spending import BudgetState, Month, SpendingEntry, council_key, project_key

logger = logging.getLogger(__name__)

SHARE_OF_THE_REST = 0.1
"""What one council may hold beyond its needs, so that a hundred others still find room."""


class Holds:
    def __init__(self, deps: Dependencies) -> None:
        self.deps = deps
        self._one_at_a_time = asyncio.Lock()
        """Not for safety: it keeps a worker's own councils from getting in each other's way."""

    async def hold(self, given: Hold) -> Held:
        """A hold is written first and checked afterwards. Of holds that are written at once, the last to be written
        sees all the others, so together they cannot pass a budget."""
        case, month = await self.deps.case(given.place), Month(self.deps.store)
        key = council_key(given.place.council, given.started)
        earlier = await month.spent_earlier(key, given.started)
        spent = max(0.0, given.spent - earlier)

        def standings(entries: dict[str, SpendingEntry], own: SpendingEntry) -> list[BudgetState]:
            return month.standings(entries | {key: own}, case.monthly_budgets)

        async with self._one_at_a_time:
            entries = await month.entries()
            bare = SpendingEntry(key, project_key(case.snapshot.pack.project), (given.event, 0), spent, spent, spent)
            last = entries.get(key, bare)
            has = last.most if given.needed and last.most >= spent + given.needed else None
            event, step = max(last.order, bare.order)
            kept = max(spent, min(spent + given.reserve, last.most))
            waiting = bare._replace(order=(event, step + 2), kept=kept, most=kept)
            before = standings(entries, bare)
            free = min((each.budget - each.most for each in before), default=given.wanted / SHARE_OF_THE_REST)
            if given.needed and free >= given.needed:
                most = spent + max(given.needed, min(given.wanted, free * SHARE_OF_THE_REST))
                await month.add(last := waiting._replace(order=(event, step + 1), most=most))
                if all(round(each.most - each.budget, 6) <= 0 for each in standings(await month.entries(), last)):
                    return Held(most=earlier + most, renews=month.renews, warning=_warning(before))
            if (last.spent, last.most) != (spent, has or kept) or (spent and key not in entries):
                await month.add(waiting._replace(most=has or kept))
        full = [each for each in before if not has and each.kept + given.needed > each.budget]
        refusal = f"{full[0]} {full[0].remedy}" if full else None
        return Held(most=earlier + (has or kept), renews=month.renews, refusal=refusal)


def _warning(standings: list[BudgetState]) -> str | None:
    """Every council that starts spending when a monthly budget is nearly used up passes through here."""
    near = next((str(each) for each in standings if each.is_near), None)
    if near:
        logger.warning("%s", near)
    return near


async def write_down_spending(deps: Dependencies, given: Save) -> None:
    """It ends the council's hold. It is done with no budget set too, so that one set in mid-month knows the month."""
    record, journal = given.record, given.journal
    spent = record.cost.against_cap
    if record.status != "concluded":  # the record lacks the earlier attempts of calls that were dropped
        in_the_store = stored_cost(await all_answers(deps.store.council(record.id)), journal)
        spent = max(spent, (journal.carried + in_the_store).against_cap)
    if spent or journal.held:
        month, key = Month(deps.store), council_key(record.id, record.started)
        spent = max(0.0, spent - await month.spent_earlier(key, record.started))
        await month.add(SpendingEntry(key, project_key(record.project), (journal.events, 0), spent, spent, spent))
