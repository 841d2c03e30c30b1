"""The occasions for a notification, and its delivery. A workflow of its own delivers each, so no council waits."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from temporalio import activity
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError

from council.activities.dependencies import Dependencies
from council.domain import names
from council.domain.base import digest
from council.domain.record import Record, Summary
from council.meeting.journal import Held
from council.meeting.messages import Hold, Nothing
from council.meeting.notifying import Notification, Reminder
from council.notifications import wording
from council.notifications.outcomes import Outcome
from council.notifications.sending import send
from council.notifications.wording import Message
from council.storage.spending import Budgets, Month
from council.storage.watchers import mark_of_watcher

logger = logging.getLogger(__name__)

WATCHER_SECONDS = 15.0
"""How long a watcher has to say that it saw the end."""
SENDERS = 4
"""Each is a process."""


async def remind(deps: Dependencies, given: Reminder) -> Nothing:
    settings, council = deps.settings, given.council
    if given.expires:
        message = wording.expiring(settings, council, given.kind, given.expires)
    else:
        message = wording.waiting(settings, council, given.kind)
    await notify(deps, Notification(name=_name(council, given.gate, bool(given.expires))), message)
    return Nothing()


async def tell_of_end(deps: Dependencies, record: Record) -> None:
    if not deps.settings.notify:
        return
    async with _beside_the_council(10):
        is_a_council = activity.info().workflow_type == names.WORKFLOW  # not one of the many cases of a backtest
        if is_a_council and (mark := mark_of_watcher(record)):
            later = Notification(name=_name(record, record.ended), unless=mark, after_seconds=WATCHER_SECONDS)
            await notify(deps, later, wording.ended(deps.settings, record))
        if deps.settings.monthly_budget:
            await _tell_of_budgets(deps, {None: deps.settings.monthly_budget})


async def hold_and_warn(deps: Dependencies, hold: Callable[[Hold], Awaitable[Held]], given: Hold) -> Held:
    held = await hold(given)
    if deps.settings.notify and (held.warning or held.refusal):
        async with _beside_the_council(2):
            await _tell_of_budgets(deps, (await deps.case(given.place)).monthly_budgets)
    return held


async def notify(deps: Dependencies, notification: Notification, message: Message) -> None:
    """A name that is given again sends nothing."""
    if not deps.settings.notify:
        return
    await deps.store.put(f"{notification.name}.json", message)
    with suppress(WorkflowAlreadyStartedError):
        await activity.client().start_workflow(
            names.NOTIFY_WORKFLOW,
            notification,
            id=f"notify.{digest(deps.settings.task_queue, notification.name)}",
            task_queue=deps.settings.task_queue,
            id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY,
        )


class Notifier:
    def __init__(self, deps: Dependencies) -> None:
        self.deps, self._senders = deps, asyncio.Semaphore(SENDERS)

    async def deliver(self, given: Notification) -> Nothing:
        """Each address is ticked off in the store, so another attempt goes only to those that are left."""
        store = self.deps.store
        message = await store.load(f"{given.name}.json", Message)
        if message is None or (given.unless and await store.get(given.unless) is not None):
            return Nothing()
        numbers = range(1, len(self.deps.settings.notify) + 1)
        if Outcome.FAILED in await asyncio.gather(*(self._to(number, given.name, message) for number in numbers)):
            raise ApplicationError("An address did not take the message.")
        return Nothing()

    async def _to(self, number: int, name: str, message: Message) -> Outcome:
        settings, store, tick = self.deps.settings, self.deps.store, f"{name}.sent-{number}"
        async with self._senders:
            if await store.get(tick) is not None:
                return Outcome.SENT
            outcome = await send(settings, settings.notify[number - 1], message)
        if outcome == Outcome.SENT:
            await asyncio.shield(store.put(tick, b""))
        else:
            logger.warning("%s", outcome.text(number))
        return outcome


async def _tell_of_budgets(deps: Dependencies, budgets: Budgets) -> None:
    """Once a month for each budget, and again if one that was raised is nearly used up too."""
    month = Month(deps.store)
    for each in month.standings(await month.entries(), budgets):
        if each.is_near:
            name = f"notifications/budget-{digest(each.renews, each.project, each.budget, length=16)}"
            await notify(deps, Notification(name=name), wording.near_the_budget(each))


def _name(council: Summary, *occasion: object) -> str:
    return f"councils/{council.id}/notifications/{digest(council.started, *occasion, length=16)}"


@asynccontextmanager
async def _beside_the_council(seconds: float) -> AsyncIterator[None]:
    """For what is done inside a step of the council, which must neither fail nor wait long for it."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except Exception as error:
        logger.warning("A notification was not sent: %s", str(error) or type(error).__name__)
