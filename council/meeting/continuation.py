"""Lets a council outlive the limits of one history, with no help from the formats.

The meeting stands still only in `wait`, and learns of the world only there. So what each wait brought is noted down.
When the history grows long, the council continues as new and hands those notes on, by reference. The next run goes
through the meeting again from the top, takes every wait from the notes, sends nothing to Temporal, and so comes to
the very place where the last one stood.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Generator
from datetime import datetime, timedelta
from typing import Any, Generic

from temporalio import workflow

from council.domain.limits import MB
from council.meeting.handover import ActivityOutcome, Handover, Wakeup
from council.meeting.messages import ActivityType, In, Out
from council.meeting.signals import Signal

# Histories are replayed by these three, so a change to one goes behind a patch.
LONG = (2000, 4 * MB)
"""In events and bytes. From here a council continues as new as soon as no activity is in flight.

A worker that takes a council over must replay this much within one task's 10 s.
"""
TOO_LONG = (8000, 16 * MB)
"""From here it does so at once, and starts those activities again. Only a flood of signals gets this far."""
ARRIVALS_IN_A_TASK = 200
"""Temporal takes a workflow task that computes for 2 s to be stuck."""


class Diverged(BaseException):
    """The meeting took other steps than the notes hold. As with a history, the task fails until the code fits again."""


class Activity(asyncio.Future[Out], Generic[Out]):
    """Stands for an activity that this run or an earlier one started."""

    def __init__(self, continuation: "Continuation", kind: type[Out], start: Callable[[], asyncio.Future[Out]]) -> None:
        super().__init__()
        self._continuation, self._kind, self._start = continuation, kind, start
        self._real: asyncio.Future[Out] | None = None

    def __await__(self) -> Generator[Any, None, Out]:
        """No halt ends this wait."""
        yield from self._continuation.wait(self.done).__await__()
        return self.result()

    def start(self) -> None:
        self._real = self._start()
        self._real.add_done_callback(self._copy)

    def cancel(self, msg: Any = None) -> bool:
        return self._real.cancel(msg) if self._real else False

    def end(self, outcome: ActivityOutcome) -> None:
        if outcome.result is not None:
            self.set_result(self._kind.model_validate_json(outcome.result))
        elif outcome.failure is not None:
            self.set_exception(outcome.error())
        else:
            super().cancel()

    def _copy(self, real: asyncio.Future[Out]) -> None:
        if real.cancelled():
            super().cancel()
        elif error := real.exception():
            self.set_exception(error)
        else:
            self.set_result(real.result())


class Continuation:
    def __init__(self) -> None:
        self.on_signal: Callable[[Signal], None] = lambda _: None
        self.on_result: Callable[[object], None] = lambda _: None
        """For each that this run's history holds."""
        self.on_caught_up: Callable[[Handover], None] = lambda _: None
        self.earlier: Handover | None = None
        """Set while this run is catching up."""
        self.patches: dict[str, bool] = {}
        self.activities: list[str] = []
        self.wakeups: list[Wakeup] = []
        self._ahead = deque[Wakeup]()
        self._pending: dict[int, Activity[Any]] = {}
        self._signals: list[Signal] = []
        # Signals can arrive before the workflow has its argument.
        self._held: list[Signal] | None = [] if workflow.info().continued_run_id else None
        self._then: datetime | None = None
        self._recalled = self._arrived = 0

    def begin(self, earlier: Handover | None) -> None:
        self.earlier = earlier
        if earlier:
            self._ahead, self._then = deque(earlier.wakeups), earlier.record.started
        else:
            self._release_signals()

    def now(self) -> datetime:
        return self._then or workflow.now()

    def patched(self, name: str) -> bool:
        if name not in self.patches:
            self.patches[name] = name in self.earlier.patches if self.earlier else workflow.patched(name)
        return self.patches[name]

    def take(self, signal: Signal) -> None:
        if self._held is not None:
            return self._held.append(signal)
        signal.at = workflow.now()
        self._signals.append(signal)
        self._arrived += 1
        return self.on_signal(signal)

    def start(self, kind: ActivityType[In, Out], start: Callable[[], asyncio.Future[Out]]) -> asyncio.Future[Out]:
        number = len(self.activities)
        if self.earlier and self.earlier.activities[number : number + 1] != [kind.name]:
            raise Diverged(f"The run before this one did not start `{kind.name}` as its activity {number + 1}.")
        handle = self._pending[number] = Activity(self, kind.gives, start)
        if not self.earlier:
            handle.start()
        self.activities.append(kind.name)
        return handle

    async def wait(
        self,
        until: Callable[[], bool],
        seconds: float | None = None,
        summary: str | None = None,
        hand_over: Callable[[], None] | None = None,
    ) -> None:
        """Raises `TimeoutError` after `seconds`. When the history is long, `hand_over` may end the run."""
        deadline = None if seconds is None else self.now() + timedelta(seconds=seconds)
        while True:
            wakeup = await (self._recall() if self.earlier else self._wait(until, seconds, summary, hand_over))
            if wakeup.by == "timer":
                raise TimeoutError
            if wakeup.by == "condition":
                return
            seconds = max(1.0, (deadline - self.now()).total_seconds()) if deadline else None

    async def _wait(
        self,
        until: Callable[[], bool],
        seconds: float | None,
        summary: str | None,
        hand_over: Callable[[], None] | None,
    ) -> Wakeup:
        wakeup = Wakeup(at=workflow.now(), by="condition", signals=[], outcomes={})
        try:
            await workflow.wait_condition(
                lambda: until() or (hand_over is not None and self._is_due()), timeout=seconds, timeout_summary=summary
            )
            if hand_over and self._is_due() and not until():
                wakeup.by = "handover"
        except TimeoutError:
            wakeup.by = "timer"
        wakeup.at, wakeup.signals, self._signals = workflow.now(), self._signals, []
        for number in [number for number, handle in self._pending.items() if handle.done()]:
            wakeup.outcomes[number] = self._outcome(self._pending.pop(number))
        self.wakeups.append(wakeup)
        if hand_over and wakeup.by != "timer":
            self._arrived += len(wakeup.outcomes)
            if self._is_due():
                hand_over()
        return wakeup

    def _outcome(self, handle: asyncio.Future[Any]) -> ActivityOutcome:
        if handle.cancelled():
            return ActivityOutcome()
        if error := handle.exception():
            return ActivityOutcome.of_failure(error)
        self.on_result(handle.result())
        return ActivityOutcome(result=handle.result().model_dump_json())

    def _is_due(self) -> bool:
        """Never before something has arrived, so that each run gets further than the last."""
        info = workflow.info()
        is_idle = all(handle.done() for handle in self._pending.values())
        events, size = LONG if is_idle else TOO_LONG
        is_long = info.get_current_history_length() > events or info.get_current_history_size() > size
        return self._arrived > 0 and (is_long or (is_idle and info.is_continue_as_new_suggested()))

    async def _recall(self) -> Wakeup:
        wakeup = self._ahead.popleft()
        for signal in wakeup.signals:
            await self._pace()
            self._then = signal.at
            self.on_signal(signal)
        self._then = wakeup.at
        for number, outcome in wakeup.outcomes.items():
            await self._pace()
            if number not in self._pending:
                raise Diverged(f"The run before this one had started its activity {number + 1} by now.")
            self._pending.pop(number).end(outcome)
        self.wakeups.append(wakeup)
        if self.earlier and not self._ahead:
            earlier, self.earlier, self._then = self.earlier, None, None
            for handle in self._pending.values():
                handle.start()
            self.on_caught_up(earlier)
            self._release_signals()
            # The meeting goes on from now, and with these signals. A later run must do the same.
            wakeup.at, wakeup.signals, self._signals = workflow.now(), wakeup.signals + self._signals, []
        return wakeup

    async def _pace(self) -> None:
        self._recalled += 1
        if self._recalled % ARRIVALS_IN_A_TASK == 0:
            await workflow.sleep(0.001, summary="catching up")

    def _release_signals(self) -> None:
        held, self._held = self._held or [], None
        for signal in held:
            self.take(signal)
