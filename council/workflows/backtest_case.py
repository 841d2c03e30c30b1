"""One case of a backtest: an ordinary review in the ordinary frame, and then its judge."""

from collections.abc import Callable, Sequence
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue

from council.backtest.messages import BRIEF_JUDGE, SCORE_CASE, CaseEnded, Matches, ReviewedCase
from council.domain import names
from council.domain.record import GateKind
from council.meeting.gates import Gates, T
from council.meeting.meeting import Meeting
from council.meeting.session import Session, Stopped
from council.planning.commands import Command
from council.workflows.closing import backtest_of_this_run
from council.workflows.council import NO_ARGUMENT, Council


class WholeOrNothing(Gates):
    """An unattended review would wrap up, or go on without a member. That would measure another council than the one
    on the card, so a case stops instead, and a later run takes it up."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.at_the_cap = False

    async def choose(
        self,
        key: str,
        kind: GateKind,
        text: str,
        verbs: Sequence[str],
        accept: Callable[[Command], T],
        **how: Any,
    ) -> T:
        if kind in ("seat", "budget"):
            self.at_the_cap = key.startswith("budget/")
            raise Stopped("failed", "It has spent its share of the backtest's cap." if self.at_the_cap else text)
        return await super().choose(key, kind, text, verbs, accept, **how)


@workflow.defn(name=names.CASE_WORKFLOW, failure_exception_types=[TypeError])
class BacktestCase(Council):
    """Under a name of its own, so that no list of councils has it."""

    gates_kind = WholeOrNothing
    gates: WholeOrNothing

    @workflow.run
    async def run(self, request: RawValue = NO_ARGUMENT) -> CaseEnded:  # type: ignore[override]
        await super().run(request)  # hundreds of records would not fit in the parent's history
        return CaseEnded(at_its_cap=self.gates.at_the_cap)

    async def _hold(self, meeting: Meeting) -> None:
        await super()._hold(meeting)
        session, verdict = meeting.session, None
        if session.record.incomplete:
            raise Stopped("failed", f"The review is incomplete: {session.record.incomplete}.")
        record = session.record.model_copy(deep=True)  # its cost is the review's, without the judge
        reviewed = ReviewedCase(backtest=backtest_of_this_run() or "", place=meeting.place, record=record)
        to_judge = await session.run_local_activity(BRIEF_JUDGE, reviewed)
        if to_judge.material:
            meeting.brief = None  # it asks for a review, and the judge is to make none
            verdict = await meeting.chair(
                "judging",
                Matches,
                prompt="judging",
                reading=[],
                material=to_judge.material,
                material_tokens=to_judge.tokens,
                choices={"labels": to_judge.labels, "found": ["yes"] * (not to_judge.is_described)},
            )
        await session.run_local_activity(SCORE_CASE, reviewed.model_copy(update={"verdict": verdict}))
