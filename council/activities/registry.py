"""Every activity, with its dependencies."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from temporalio.common import MetricMeter

from council.activities import checking, filing, fixing, handshake, opening, pooling, reading, revising, saving
from council.activities.binding import bound
from council.activities.calling import Caller
from council.activities.metrics import Metrics
from council.activities.office import Office
from council.domain import messages as steps
from council.domain import review_messages as review


def activities(office: Office, meter: MetricMeter) -> list[Callable[[Any], Awaitable[Any]]]:
    caller = Caller(office, Metrics(meter))
    return [
        bound(steps.PREPARE, partial(opening.prepare, office)),
        bound(steps.SETTLE_CARD, partial(opening.settle_card, office)),
        bound(steps.HANDSHAKE, partial(handshake.handshake, office)),
        bound(steps.CALL, caller.call),
        bound(steps.DROP_CALLS, caller.drop),
        bound(review.PLAN_READING, partial(reading.plan_reading, office)),
        bound(review.POOL, partial(pooling.pool_findings, office)),
        bound(review.BRIEF_FIXER, partial(fixing.brief_fixer, office)),
        bound(review.APPLY_EDITS, partial(fixing.apply_edits, office)),
        bound(review.RUN_CHECKS, partial(checking.run_checks, office)),
        bound(steps.KEEP_REVISION, partial(revising.keep_revision, office)),
        bound(steps.DRAFT_LOG, saving.draft_log),
        bound(steps.SAVE, partial(saving.save, office)),
        bound(steps.FILE_ITEMS, partial(filing.file_items, office)),
    ]
