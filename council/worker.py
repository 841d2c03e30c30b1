"""Wires the workflow and its activities to their dependencies, and runs them."""

import asyncio
import gc
import logging
import os
import signal
import sys
from datetime import timedelta
from functools import partial

from temporalio.client import Client
from temporalio.runtime import Runtime
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

from council.activities.abandoned_statuses import keep_ending_abandoned_statuses
from council.activities.definition import define_activity
from council.activities.dependencies import Dependencies
from council.activities.registry import activities
from council.activities.revisiting import open_revisit
from council.activities.sweeping import sweep, sweep_payloads
from council.activities.telemetry import runtime_for, start_logging
from council.client.due_revisits import start_follow_up
from council.domain.base import build_models
from council.domain.errors import BadInput, CouncilError, Unreachable
from council.meeting.revisiting import OPEN_REVISIT
from council.providers.catalog import catalog
from council.settings import Settings
from council.storage.cluster import configured_cluster, connect, worker_converter
from council.workflows.backtest import RunBacktest
from council.workflows.backtest_case import BacktestCase
from council.workflows.council import Council
from council.workflows.notify import Notify
from council.workflows.pull_request import UpdatePullRequest
from council.workflows.revisit import OpenRevisit

logger = logging.getLogger("council.worker")

DRAIN_SECONDS = 900
SWEEP_SECONDS = 24 * 3600


Office = Dependencies
"""Programs that build their own worker know it by this name, as they know the argument `office`."""


def build_worker(client: Client, office: Dependencies, runtime: Runtime | None = None, *, drain: float) -> Worker:
    """`drain`: the seconds that calls in flight get to finish when it shuts down."""
    config = client.config()
    config["data_converter"] = worker_converter(office.store, client.data_converter)
    opens_revisits = define_activity(OPEN_REVISIT, partial(open_revisit, office, start_follow_up))
    return Worker(
        Client(**config),
        task_queue=office.settings.task_queue,
        workflows=[Council, UpdatePullRequest, Notify, OpenRevisit, RunBacktest, BacktestCase],
        activities=[*activities(office, (runtime or Runtime.default()).metric_meter), opens_revisits],
        # The sandbox would import the workflow anew for each council. The tests replay every format inside it.
        workflow_runner=UnsandboxedWorkflowRunner(),
        # Only what it can keep alive: a call that starts late misses its heartbeat and is paid for again.
        max_concurrent_activities=office.settings.max_calls,
        # Few at a time: Temporal's SDK serves their local activities first, and the calls that are ready would wait.
        max_concurrent_workflow_tasks=8,
        # With one poller for new councils, the default, a burst of them queues while the worker idles.
        workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(8),
        nonsticky_to_sticky_poll_ratio=0.5,
        max_concurrent_local_activities=16,
        max_eager_activity_reservations_per_workflow_task=16,
        # A dead worker's councils move on to the next one at once.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        max_heartbeat_throttle_interval=timedelta(seconds=0.5),
        default_heartbeat_throttle_interval=timedelta(seconds=0.5),
        graceful_shutdown_timeout=timedelta(seconds=drain),
    )


async def run(settings: Settings) -> None:
    """Until SIGTERM, after which it finishes the calls in flight."""
    options = configured_cluster()
    if options is None:
        raise BadInput("A worker needs a Temporal cluster. Set TEMPORAL_ADDRESS, or run `council up` for a local one.")
    runtime, deps = runtime_for(settings), Dependencies(settings)
    catalog(settings)  # a provider that is wrongly set up stops the worker here
    build_models()  # left to their first use, several workflows' threads would build one at once
    client = await _connected(options | {"runtime": runtime})
    worker = build_worker(client, deps, runtime, drain=DRAIN_SECONDS)
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    work = (_load_providers(deps), _sweep_daily(deps, client), keep_ending_abandoned_statuses(deps, client))
    chores = [asyncio.create_task(chore) for chore in work]
    try:
        async with worker:
            logger.info("polling the task queue `%s` at %s", settings.task_queue, options["target_host"])
            await stopping.wait()
            logger.info("draining")
    except RuntimeError as error:  # how the SDK reports a namespace that is missing, or closed to this key
        raise Unreachable(
            f"Temporal at {options['target_host']} refused the worker: {str(error.__cause__ or error)[:300]}. "
            f"Check the namespace `{client.namespace}` (TEMPORAL_NAMESPACE) and the credentials."
        ) from None
    finally:
        for chore in chores:
            chore.cancel()
        await deps.providers.close()
    logger.info("stopped")


async def _sweep_daily(deps: Dependencies, client: Client) -> None:
    while True:
        try:
            await sweep(deps)
            await sweep_payloads(deps, client)
        except Unreachable as error:
            logger.warning("%s", error)
        await asyncio.sleep(SWEEP_SECONDS)


async def _load_providers(deps: Dependencies) -> None:
    """While the worker polls, so that a card or a halt does not wait for the SDKs."""
    gc.disable()  # they make thousands of classes, and no garbage
    try:
        await deps.providers.load()
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


async def _connected(options: dict[str, object]) -> Client:
    """A server that starts beside the worker is there in a moment; one that is down is not pestered."""
    tries = 0
    while True:
        try:
            return await connect(options)
        except Unreachable as error:
            if tries % 100 == 0:
                logger.warning("%s Waiting for it.", error)
            tries += 1
            await asyncio.sleep(0.1 if tries < 100 else 2)


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # calls in flight are retried by Temporal
    try:
        settings = Settings.load()
        start_logging(settings)
        asyncio.run(run(settings))
    except CouncilError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 5)


if __name__ == "__main__":
    main()
