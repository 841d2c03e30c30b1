"""Drafts, starts, follows, halts and resumes backtests."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from temporalio.client import WorkflowExecutionStatus as RunStatus

from council.backtest.choosing import Chosen, Wanted, choose
from council.backtest.later_fix import later_fix
from council.backtest.messages import BacktestPlan, Ending, Run
from council.backtest.stored import BACKTESTS, ENDING, PLAN, Stored, logs_of
from council.client import starting
from council.client.connection import Connection
from council.domain import names
from council.domain.backtest import Backtest, CaseResult
from council.domain.card import Card
from council.domain.cost import Cost, dollars, tokens_in
from council.domain.errors import BadInput, Conflict, NotFound
from council.domain.request import ID_PATTERN, Request
from council.intake.workspace import Workspace
from council.planning import estimates
from council.planning.commands import within_ceiling
from council.providers.catalog import catalog
from council.storage.permits import Permit, own_permits, write_permit
from council.storage.spending import Budgets, Month

POLL_SECONDS = 1


@dataclass
class Drafted:
    """Every case is packed, and nothing has left this machine."""

    plan: BacktestPlan
    files: dict[str, Path | str]
    """By their names among the backtest's snapshots."""
    monthly_budgets: Budgets


class Backtests:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @asynccontextmanager
    async def draft(
        self, wanted: Wanted, review: Request, on_case: Callable[[int, int], None] = lambda *_: None
    ) -> AsyncIterator[Drafted]:
        """`review` says who reviews each case, and its `budget` is the cap of the whole backtest."""
        cap = self.checked_cap(review.budget or self._connection.settings.budget)
        review = review.model_copy(update={"format": "review", "unattended": True, "budget": None})
        chosen, notices = await asyncio.to_thread(choose, wanted)
        backtest = Backtest(id=starting.new_id("backtest"), started=datetime.now(UTC), cap=cap, notices=notices)
        drafted = Drafted(BacktestPlan(backtest=backtest, requests={}, least={}), {}, {})
        with TemporaryDirectory() as scratch:
            for number, each in enumerate(chosen, 1):
                on_case(number, len(chosen))
                await self._add(drafted, each, review, Path(scratch))
            if not backtest.cases:
                raise BadInput(f"No case is left. {' '.join(backtest.notices)}")
            yield drafted

    def checked_cap(self, cap: float) -> float:
        """A cluster's ceiling is the worker's to know."""
        return cap if self._connection.cluster else within_ceiling(cap, self._connection.settings.max_budget)

    async def start(self, drafted: Drafted) -> str:
        connection, plan, backtest = self._connection, drafted.plan, drafted.plan.backtest
        if backtest.cap < (least := plan.least[backtest.cases[0].id]):
            raise BadInput(f"The cap of {dollars(backtest.cap)} is too low: the first case takes {dollars(least)}.")
        connection.logs.check_writable()
        await Month(connection.store).check_start(least, drafted.monthly_budgets)
        stored = Stored(connection.store, backtest.id)
        await connection.store.put(f"stopped/{backtest.id}", "")  # so that it is swept if it never begins
        for name, content in drafted.files.items():
            await stored.snapshots.put(name, content)
        await stored.folder.put(PLAN, plan)
        await connection.store.put(f"{BACKTESTS}/{backtest.id}", "")
        named = starting.models_named(plan.requests[backtest.cases[0].id])
        models = starting.on_this_machine(named, catalog(connection.settings))
        write_permit(connection.settings, backtest.id, Permit(snapshot=BACKTESTS, models=models))
        await self._launch(plan, backtest.cases, backtest.cap)
        return backtest.id

    async def resume(self, id: str, budget: float | None = None) -> None:
        """Scored cases are kept, and the others go on from their stored answers."""
        backtest = await self.report(id)
        if backtest.status not in ("halted", "failed"):
            raise Conflict(f"Only a halted or failed backtest can be resumed. {id} is {backtest.status}.")
        if (cap := self.checked_cap(budget or backtest.cap)) <= backtest.spent.against_cap:
            raise BadInput(f"It has spent {backtest.spent} already. Give a higher `--budget` than {dollars(cap)}.")
        await self._launch(await Stored(self._connection.store, id).plan(), backtest.cases, cap)

    async def halt(self, id: str) -> None:
        if await self._is_running(id):
            with suppress(NotFound):  # it has ended just now
                async with self._connection.temporal() as client:
                    await client.get_workflow_handle(id).signal(names.HALT)

    async def find(self, typed: str) -> str:
        """The id, from a unique part of it or from `last`."""
        dates = await self._connection.store.under(BACKTESTS).dates()
        ids = sorted((id for id in dates if re.fullmatch(ID_PATTERN, id)), key=dates.__getitem__, reverse=True)
        found = ids[:1] if typed == "last" else [id for id in ids if typed.strip() and typed.strip().lower() in id]
        if len(found) != 1:
            known = f"Choose from: {', '.join((found or ids)[:8])}." if ids else "`council backtest` starts one."
            raise NotFound(f"`{typed[:80]}` fits {'several backtests' if found else 'no backtest'}. {known}")
        return found[0]

    async def check_is_none(self, id: str) -> None:
        """As a council, a case could be resumed or dismissed, and would then write to a ledger."""
        found = re.fullmatch(r"(backtest-[0-9a-f]{8})(-\d+)?", id)
        if found and await self._connection.store.get(f"{BACKTESTS}/{found[1]}") is not None:
            raise BadInput(
                f"`{id}` is {'a case of ' * bool(found[2])}a backtest. "
                f"Use `council backtest --attach {found[1]}`, or the same with --halt or --resume."
            )

    async def report(self, id: str) -> Backtest:
        """As it stands now."""
        stored = Stored(self._connection.store, id)
        ending = await stored.folder.load(ENDING, Ending)
        is_running = (ending is None or ending.status == "running") and await self._is_running(id)
        backtest = await stored.report()
        if backtest.status == "running" and not is_running:
            backtest.status, backtest.reason = "failed", "Its workflow ended without a report."
        path = logs_of(self._connection.settings, id) / "report.md"
        backtest.report_path = str(path) if path.is_file() and not is_running else None
        return backtest

    async def follow(self, id: str) -> AsyncIterator[CaseResult]:
        """Each case as it ends, until the backtest does."""
        stored, is_running = Stored(self._connection.store, id), True
        seen = await stored.results.dates()
        while is_running:
            await asyncio.sleep(POLL_SECONDS)
            is_running, before, seen = await self._is_running(id), seen, await stored.results.dates()
            for name in sorted((name for name in seen if seen[name] != before.get(name)), key=seen.__getitem__):
                if (case := await stored.results.load(name, CaseResult)) and (case.score or case.reason):
                    yield case

    async def _is_running(self, id: str) -> bool:
        with suppress(NotFound):
            async with self._connection.temporal() as client:
                return (await client.get_workflow_handle(id).describe()).status == RunStatus.RUNNING
        return False

    async def _launch(self, plan: BacktestPlan, cases: list[CaseResult], cap: float) -> None:
        settings, id = self._connection.settings, plan.backtest.id
        models = [model for permit in own_permits(settings, id) for model in permit.models]
        for case in (case for case in cases if models and not case.score):
            write_permit(settings, case.id, Permit(snapshot=plan.requests[case.id].snapshot or "", models=models))
        await Stored(self._connection.store, id).folder.put(ENDING, Ending(id=id, status="running", cap=cap))
        if not await self._connection.start(names.BACKTEST_WORKFLOW, Run(id=id, cap=cap), id=id):
            raise Conflict(f"{id} is running. Follow it with `council backtest --attach {id}`.")

    async def _add(self, drafted: Drafted, chosen: Chosen, review: Request, scratch: Path) -> None:
        (history, past), plan, backtest = chosen, drafted.plan, drafted.plan.backtest
        workspace = Workspace(cwd=history.repository.root, revisions=f"{past.commit}^!", as_it_was=True)
        is_packed = False
        try:
            if not history.repository.commit(f"{past.commit}^"):
                raise BadInput("It has no parent here.")
            fix = await asyncio.to_thread(later_fix, history, past)
            async with starting.packed_request(self._connection, review, workspace, None) as (packed, case):
                is_packed = True
                await asyncio.to_thread(starting.check, self._connection, case)
                record = await starting.dry_record(self._connection, case)
                file = packed.file.rename(scratch / packed.permit.snapshot)
                drafted.monthly_budgets = drafted.monthly_budgets or case.monthly_budgets
        except BadInput as error:
            if is_packed:  # the roster is at fault, and not this commit
                raise
            return backtest.notices.append(f"{past.commit[:10]} is left out. {error}")
        if not (card := record.card):
            return backtest.notices.append(f"{past.commit[:10]} is left out. {record.reason}")
        id, estimate = f"{backtest.id}-{len(backtest.cases) + 1}", card.estimate.whole + _judging(card, fix)
        backtest.cases.append(CaseResult(**dict(past), id=id, project=history.repository.project, estimate=estimate))
        if not backtest.members:
            backtest.notices.insert(0, f"Models: {', '.join(f'{seat.role} is {seat.model}' for seat in card.seats)}.")
        backtest.members, backtest.judge = [seat.role for seat in card.seats], card.chair
        backtest.estimate += estimate
        backtest.threshold = packed.request.fail_on or backtest.threshold
        plan.requests[id], plan.least[id] = packed.request, max(estimate.against_cap, card.estimate.first_round)
        drafted.files |= {file.name: file} | ({f"fixes/{id}": fix} if fix else {})
        return None


def _judging(card: Card, fix: str) -> Cost:
    read = tokens_in(fix) + len(card.seats) * estimates.REPLY_TOKENS
    return estimates.call_cost(card.models[card.chair], 0, read) if fix else Cost()
