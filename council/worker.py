"""Wires the workflow and its activities to their dependencies, and runs them."""

import asyncio
import gc
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from temporalio.client import Client
from temporalio.runtime import PrometheusConfig, Runtime, TelemetryConfig
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from council.activities.office import Office
from council.activities.registry import activities
from council.activities.saving import sweep
from council.cluster import configured_cluster, connect
from council.domain.base import Model
from council.domain.errors import BadInput, Unreachable
from council.settings import Settings
from council.workflows.council import Council

logger = logging.getLogger("council.worker")

DRAIN_SECONDS = 900
SWEEP_SECONDS = 24 * 3600


def workflow_runner() -> SandboxedWorkflowRunner:
    """The domain is pure, so each council need not import it again."""
    return SandboxedWorkflowRunner(SandboxRestrictions.default.with_passthrough_modules("council.domain", "pydantic"))


def build_worker(client: Client, office: Office, runtime: Runtime | None = None, *, drain: float) -> Worker:
    """`drain`: the seconds that calls in flight get to finish when it shuts down."""
    return Worker(
        client,
        task_queue=office.settings.task_queue,
        workflows=[Council],
        activities=activities(office, (runtime or Runtime.default()).metric_meter),
        workflow_runner=workflow_runner(),
        # Only what it can keep alive: a call that starts late misses its heartbeat and is paid for again.
        max_concurrent_activities=office.settings.max_calls,
        max_concurrent_workflow_tasks=16,
        max_concurrent_local_activities=16,
        max_eager_activity_reservations_per_workflow_task=16,
        # A dead worker's councils move on to the next one at once.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
        max_heartbeat_throttle_interval=timedelta(seconds=0.5),
        default_heartbeat_throttle_interval=timedelta(seconds=0.5),
        graceful_shutdown_timeout=timedelta(seconds=drain),
    )


class JsonLines(logging.Formatter):
    """No prompt, reply or key is ever logged."""

    def format(self, record: logging.LogRecord) -> str:
        line = {"time": datetime.fromtimestamp(record.created, UTC).isoformat(), "level": record.levelname.lower()}
        line |= {"logger": record.name, "message": record.getMessage()}
        line |= {key: getattr(record, key) for key in ("council", "step", "usd", "retry_in") if hasattr(record, key)}
        return json.dumps(line | ({"error": self.formatException(record.exc_info)} if record.exc_info else {}))


async def run(settings: Settings) -> None:
    """Until SIGTERM, after which it finishes the calls in flight."""
    options = configured_cluster()
    if options is None:
        raise BadInput("A worker needs a Temporal cluster. Set TEMPORAL_ADDRESS, or run `council up` for a local one.")
    office = Office(settings)
    _warm_up(office)
    metrics = (
        PrometheusConfig(settings.metrics_address, counters_total_suffix=True) if settings.metrics_address else None
    )
    runtime = Runtime(telemetry=TelemetryConfig(metrics=metrics, metric_prefix=""))
    worker = build_worker(await _connected(options | {"runtime": runtime}), office, runtime, drain=DRAIN_SECONDS)
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    async with worker:
        logger.info("polling the task queue `%s` at %s", settings.task_queue, options["target_host"])
        while not stopping.is_set():
            with suppress(Unreachable):
                await sweep(office)
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), SWEEP_SECONDS)
        logger.info("draining")
    await office.providers.close()


def _warm_up(office: Office) -> None:
    """Whatever is slow the first time is done before any heartbeat depends on it."""
    office.providers.load()
    kinds = Model.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.model_rebuild()
    gc.freeze()


async def _connected(options: dict[str, object]) -> Client:
    warned = False
    while True:
        try:
            return await connect(options)
        except Unreachable as error:
            if not warned:
                logger.warning("%s Waiting for it.", error)
            warned = True
            await asyncio.sleep(0.1)


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # calls in flight are retried by Temporal
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("council").setLevel(logging.INFO)
    # A failed call has one line of ours already; Temporal would add a traceback for each attempt.
    logging.getLogger("temporalio.activity").addFilter(
        lambda r: not (r.exc_info and r.exc_info[1] and r.exc_info[1].__cause__ is None)
    )
    try:
        asyncio.run(run(Settings.load()))
    except BadInput as error:
        print(error, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
