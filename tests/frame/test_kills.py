"""`kill -9` in mid-round: the council concludes, and no answered call is repeated."""

import asyncio
import os
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from temporalio.api.enums.v1 import PendingActivityState
from temporalio.exceptions import ApplicationError

from chamber import until
from chaos import CONFIG, Chaos
from council.activities import call_tasks
from council.activities.definition import HEARTBEAT_SECONDS
from council.meeting.session import DROP_WAIT_SECONDS, HEARTBEAT_TIMEOUT
from scripts import NEVER, calm, when
from temporal_server import TemporalServer


@pytest.fixture(scope="module")
def temporal(tmp_path_factory):
    """A server of their own, since they kill it."""
    server = TemporalServer(tmp_path_factory.mktemp("temporal")).start()
    yield server
    server.stop()


async def in_mid_round(chamber, script, **fields):
    chamber.models.script = script
    council = await chamber.start(unattended=True, **fields)
    await council.wait(lambda record: len(record.turns) == 5 and chamber.calls("cross-talk", "qa-engineer"))
    return council


async def test_a_killed_worker_and_server_cost_no_answer(chamber):
    """`formats/test_every_format.py` kills the worker alone."""
    await chamber.stop_worker()
    own_home = {"COUNCIL_HOME": str(chamber.folder / "other"), "COUNCIL_LOGS": str(chamber.folder / "other-logs")}
    env = os.environ | own_home | {"COUNCIL_STORE": chamber.settings.store}
    worker = chamber.spawn_worker(env)
    council = await in_mid_round(chamber, when("cross-talk", "qa-engineer", times=1, delay=NEVER))
    worker.kill()
    await asyncio.to_thread(chamber.temporal.kill)
    chamber.temporal.start()
    chamber.spawn_worker(env)

    record = await council.result()
    assert (record.status, record.incomplete, len(record.turns)) == ("concluded", None, 6)
    assert not chamber.paid_twice() and record.cost.estimated_calls == 1
    assert Path(record.log_path).is_relative_to(chamber.logs) and list(chamber.folder.glob("other-logs/*/log.md"))


@pytest.mark.parametrize("outage", ["killed server", "sleeping worker"])
async def test_a_call_in_flight_outlives_an_outage(chamber, outage):
    await chamber.stop_worker()
    worker, is_over = chamber.spawn_worker(), asyncio.Event()
    loop = asyncio.get_running_loop()

    def slow(call):
        if call in chamber.calls("cross-talk", "qa-engineer"):
            asyncio.run_coroutine_threadsafe(is_over.wait(), loop).result()
        return calm(call)

    council = await in_mid_round(chamber, slow)
    if outage == "killed server":
        chamber.temporal.kill()
        chamber.temporal.start()
    else:
        worker.send_signal(signal.SIGSTOP)
        while not (await council.health()).retries:
            await asyncio.sleep(0.2)
        worker.send_signal(signal.SIGCONT)
    is_over.set()

    record = await council.result()
    await until(lambda: all(call.outcome != "open" for call in chamber.models.calls))
    assert (record.status, record.incomplete) == ("concluded", None)
    assert {call.outcome for call in chamber.models.calls} == {"answered"} and not chamber.paid_twice()


@pytest.mark.parametrize("fate", ["retried late", "terminated"])
async def test_a_call_that_temporal_gave_up_on_is_kept_for_as_long_as_it_is_wanted(chamber, monkeypatch, fate):
    monkeypatch.setattr(call_tasks, "LOOK_SECONDS", 0.1)
    council = await in_mid_round(chamber, when("cross-talk", "qa-engineer", times=1, delay=NEVER))
    handle, (call,) = chamber.client.get_workflow_handle(council.id), chamber.calls("cross-talk", "qa-engineer")
    (pending,) = (await handle.describe()).raw_description.pending_activities
    if fate == "terminated":
        await handle.terminate()
        await until(lambda: call.ended)
        return
    attempt = chamber.client.get_async_activity_handle(workflow_id=council.id, activity_id=pending.activity_id)
    await attempt.fail(ApplicationError("No heartbeat.", next_retry_delay=timedelta(seconds=4)))
    while (pending.attempt, pending.state) != (2, PendingActivityState.PENDING_ACTIVITY_STATE_STARTED):
        await asyncio.sleep(0.1)
        (pending,) = (await handle.describe()).raw_description.pending_activities
    assert chamber.calls("cross-talk", "qa-engineer") == [call] and not call.ended


async def test_councils_of_every_format_keep_their_promises_in_chaos(chamber, monkeypatch):
    monkeypatch.setattr("chaos.CONFIG", CONFIG.replace("timeout = 10", "timeout = 4"))  # what a stall takes
    chaos = Chaos(chamber, monkeypatch, seed=1)
    records = await chaos.run(14, seconds_between_kills=2, most_kills=3)
    assert not chaos.violations
    assert chaos.kills["server"] and chaos.filed and sum(record.status == "concluded" for record in records) >= 7


def test_heartbeats_are_rare_enough_for_clouds_bill_and_often_enough_for_a_halt():
    assert 3 <= HEARTBEAT_SECONDS < DROP_WAIT_SECONDS <= 5
    assert HEARTBEAT_TIMEOUT.total_seconds() > 2 * HEARTBEAT_SECONDS  # one late heartbeat costs no call
