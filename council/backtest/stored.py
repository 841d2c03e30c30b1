"""What a backtest keeps in the store. Its report is always worked out from this, so it outlives Temporal's history."""

import asyncio
from pathlib import Path

from council.backtest.messages import BacktestPlan, Ending
from council.backtest.scoring import with_rows
from council.domain.backtest import Backtest, CaseResult
from council.domain.cost import Cost
from council.domain.errors import NotFound
from council.settings import Settings
from council.storage.store import Store

PLAN, ENDING = "plan.json", "ending.json"
BACKTESTS = "backtests"
"""In the store, it has a mark for each. In the logs folder, it keeps their reviews apart from the real ones."""


def logs_of(settings: Settings, backtest: str) -> Path:
    return settings.logs / BACKTESTS / backtest


class Stored:
    def __init__(self, store: Store, id: str) -> None:
        self.id, self.folder = id, store.council(id)
        self.snapshots = store.snapshots(id)
        """Each case gets a copy of its own, which it loses if it is refused at its start."""
        self.fixes, self.results = self.snapshots.under("fixes"), self.folder.under("results")

    async def plan(self) -> BacktestPlan:
        if not (plan := await self.folder.load(PLAN, BacktestPlan)):
            raise NotFound(f"There is no backtest `{self.id[:80]}` in the store. Check its id, and COUNCIL_STORE.")
        return plan

    async def cases(self, plan: BacktestPlan) -> list[CaseResult]:
        results = await asyncio.gather(*(self.results.load(case.id, CaseResult) for case in plan.backtest.cases))
        return [result or case for result, case in zip(results, plan.backtest.cases, strict=True)]

    async def report(self) -> Backtest:
        plan, ending = await self.plan(), await self.folder.load(ENDING, Ending)
        cases = await self.cases(plan)
        state = ending.model_dump(exclude={"id"}) if ending else {"status": "running"}
        spent = sum((case.spent for case in cases), Cost())
        return await asyncio.to_thread(
            with_rows, plan.backtest.model_copy(update=state | {"cases": cases, "spent": spent})
        )
