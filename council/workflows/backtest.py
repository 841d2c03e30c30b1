"""A backtest: a child workflow for each case, a few at a time, under one cap."""

import asyncio
from collections import Counter
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy
from temporalio.exceptions import ChildWorkflowError, FailureError, WorkflowAlreadyStartedError

from council.backtest.messages import (
    CLOSE_BACKTEST,
    OPEN_BACKTEST,
    READY_CASE,
    TALLY_CASE,
    CaseEnded,
    CaseState,
    Ending,
    OnCase,
    Run,
)
from council.domain import names
from council.domain.backtest import BacktestStatus
from council.domain.cost import dollars
from council.meeting.gates import BY_USER
from council.meeting.messages import ActivityType, In, Out
from council.meeting.session import HEARTBEAT_TIMEOUT, cause_of

AT_ONCE = 4
SHARE_IN_ESTIMATES = 4
"""A case may spend this many times its estimate before it has to ask again."""
MOST_STARTS = 3
FAILURES_IN_A_ROW = 3
"""A bad key or a spent month would fail every case, each after paying the other members."""


@workflow.defn(name=names.BACKTEST_WORKFLOW, failure_exception_types=[Exception])
class RunBacktest:
    def __init__(self) -> None:
        self.cases: dict[str, CaseState] = {}
        self.waiting: list[str] = []
        self.shares: dict[str, float] = {}
        """What each running case may still spend. With all that is spent, it never passes the cap."""
        self.children: dict[str, workflow.ChildWorkflowHandle[None, CaseEnded]] = {}
        self.starts, self.failures = Counter[str](), 0
        self.stop: tuple[BacktestStatus, str] | None = None
        self.is_halted = False

    @workflow.run
    async def run(self, run: Run) -> Ending:
        # A cancellation is a halt, so the backtest runs in a task that it does not reach.
        task = asyncio.create_task(self._run(run))
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(task)
            if not task.done():
                self.halt()
        return task.result()

    @workflow.signal(name=names.HALT)
    def halt(self, _: object = None) -> None:
        self.is_halted, self.stop = True, ("halted", BY_USER)
        while self.children:
            self.children.popitem()[1].cancel()

    async def _run(self, run: Run) -> Ending:
        try:
            self.cases = {case.id: case for case in (await _step(OPEN_BACKTEST, run)).cases}
        except FailureError as error:
            self.stop = "failed", cause_of(error)
        self.waiting = [case.id for case in self.cases.values() if not case.is_scored]
        await self._run_cases(run)
        status, reason = self.stop or ("failed", "Some of them failed.")
        is_whole = bool(self.cases) and all(case.is_scored for case in self.cases.values())
        ending = Ending(id=run.id, cap=run.cap, status="concluded" if is_whole else status)
        ending.reason = None if is_whole else reason
        await _step(CLOSE_BACKTEST, ending)
        return ending

    async def _run_cases(self, run: Run) -> None:
        tasks: list[asyncio.Task[None]] = []
        while tasks or (self.waiting and not self.stop):
            while self.waiting and not self.stop and len(tasks) < AT_ONCE:
                case = self.cases[self.waiting[0]]
                free = run.cap - sum(each.spent for each in self.cases.values()) - sum(self.shares.values())
                wanted = SHARE_IN_ESTIMATES * case.least
                if free >= (wanted if tasks else case.least):  # a small share would stop it half-way
                    self.shares[self.waiting.pop(0)] = min(free, wanted)
                    tasks.append(asyncio.create_task(self._run_case(run, case)))
                elif tasks:
                    break
                else:
                    self.stop = "halted", f"The cap of {dollars(run.cap)} has no room for more: raise `--budget`."
            if tasks:
                await workflow.wait_condition(lambda: any(task.done() for task in tasks))
            for task in [task for task in tasks if task.done()]:
                tasks.remove(task)
                task.result()

    async def _run_case(self, run: Run, before: CaseState) -> None:
        id, ended = before.id, CaseEnded()
        # A cap is above zero, also where the models cost nothing.
        given = OnCase(backtest=run.id, case=id, cap=max(before.spent + self.shares[id], min(run.cap, 0.01)))
        self.starts[id] += 1
        try:
            ended = await self._child(given)
        except WorkflowAlreadyStartedError:
            given.failure = "Its earlier run has not ended yet."
        except FailureError as error:
            given.failure = cause_of(error.cause if isinstance(error, ChildWorkflowError) and error.cause else error)
        self.children.pop(id, None)
        self.cases[id] = after = await _step(TALLY_CASE, given)
        share = self.shares.pop(id)
        if ended.at_its_cap and self.starts[id] < MOST_STARTS:
            after.least = max(share, before.least) * 1.01
            self.waiting.insert(0, id)
            return
        self.failures = 0 if after.is_scored else self.failures + 1
        if self.failures >= FAILURES_IN_A_ROW and not self.stop:
            self.stop = "failed", f"{FAILURES_IN_A_ROW} cases in a row failed. The last: {after.reason}"

    async def _child(self, given: OnCase) -> CaseEnded:
        request = await _step(READY_CASE, given)
        if self.is_halted:
            return CaseEnded()
        self.children[given.case] = child = await workflow.start_child_workflow(
            names.CASE_WORKFLOW,
            request.model_dump(mode="json", exclude_defaults=True),
            id=given.case,
            result_type=CaseEnded,
            # A case takes a cancellation as a halt: it drops its calls, and saves what it has.
            parent_close_policy=workflow.ParentClosePolicy.REQUEST_CANCEL,
            priority=Priority(fairness_key=given.backtest),
        )
        if self.is_halted:
            self.halt()
        ended: CaseEnded = await child
        return ended


async def _step(kind: ActivityType[In, Out], argument: In) -> Out:
    result: Out = await workflow.execute_activity(
        kind.name,
        argument,
        result_type=kind.gives,
        start_to_close_timeout=timedelta(minutes=30),
        heartbeat_timeout=HEARTBEAT_TIMEOUT,
        retry_policy=RetryPolicy(timedelta(seconds=1), maximum_interval=timedelta(minutes=1)),
        priority=Priority(1),  # before the calls that are queued
    )
    return result
