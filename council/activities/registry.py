"""Every activity, with its dependencies."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from temporalio.common import MetricMeter

from council.activities import (
    backtesting,
    checking,
    filing,
    fixing,
    handshake,
    opening,
    pooling,
    posting,
    reading,
    revising,
    saving,
)
from council.activities.calling import Caller
from council.activities.definition import define_activity
from council.activities.dependencies import Dependencies
from council.activities.metrics import Metrics
from council.activities.monthly_budget import Holds
from council.activities.notifying import Notifier, hold_and_warn, remind
from council.backtest import messages as backtest_messages
from council.findings.messages import CATCH_UP, PLAN_READING, POOL
from council.formats.experts.messages import KEEP_REVISION
from council.formats.review.messages import APPLY_EDITS, BRIEF_FIXER, RUN_CHECKS
from council.meeting import messages, pull_messages
from council.meeting.notifying import DELIVER, REMIND


def activities(deps: Dependencies, meter: MetricMeter) -> list[Callable[[Any], Awaitable[Any]]]:
    caller = Caller(deps, Metrics(meter))
    return [
        define_activity(messages.PREPARE, partial(opening.prepare, deps)),
        define_activity(messages.SET_ASIDE, partial(opening.set_aside, deps)),
        define_activity(messages.SETTLE_CARD, partial(opening.settle_card, deps)),
        define_activity(messages.HANDSHAKE, partial(handshake.handshake, deps)),
        define_activity(messages.CALL, caller.call),
        define_activity(messages.HOLD, partial(hold_and_warn, deps, Holds(deps).hold)),
        define_activity(messages.DROP_CALLS, caller.drop),
        define_activity(PLAN_READING, partial(reading.plan_reading, deps)),
        define_activity(POOL, partial(pooling.pool_findings, deps)),
        define_activity(CATCH_UP, partial(pooling.catch_up, deps)),
        define_activity(BRIEF_FIXER, partial(fixing.brief_fixer, deps)),
        define_activity(APPLY_EDITS, partial(fixing.apply_edits, deps)),
        define_activity(RUN_CHECKS, partial(checking.run_checks, deps)),
        define_activity(KEEP_REVISION, partial(revising.keep_revision, deps)),
        define_activity(messages.DRAFT_LOG, saving.draft_log),
        define_activity(messages.SAVE, partial(saving.save, deps)),
        define_activity(messages.FILE_ITEMS, partial(filing.file_items, deps)),
        define_activity(pull_messages.SHOW_PENDING, partial(posting.show_pending, deps)),
        define_activity(pull_messages.SHOW_UNFINISHED, partial(posting.show_unfinished, deps)),
        define_activity(pull_messages.READ_ANSWER, posting.read_answer),
        define_activity(pull_messages.UPDATE_PULL_REQUEST, partial(posting.update_pull_request, deps)),
        define_activity(REMIND, partial(remind, deps)),
        define_activity(DELIVER, Notifier(deps).deliver),
        define_activity(backtest_messages.OPEN_BACKTEST, partial(backtesting.open_backtest, deps)),
        define_activity(backtest_messages.READY_CASE, partial(backtesting.ready_case, deps)),
        define_activity(backtest_messages.TALLY_CASE, partial(backtesting.tally_case, deps)),
        define_activity(backtest_messages.CLOSE_BACKTEST, partial(backtesting.close_backtest, deps)),
        define_activity(backtest_messages.BRIEF_JUDGE, partial(backtesting.brief_judge, deps)),
        define_activity(backtest_messages.SCORE_CASE, partial(backtesting.score_case, deps)),
    ]
