import asyncio
import socket
import subprocess
import sys
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from council.domain.errors import Unreachable
from council.embedded import service
from council.embedded.folder import LastRun


def occupy(address):
    return socket.create_server(("127.0.0.1", int(address.rpartition(":")[2])))


@pytest.mark.parametrize("victims", [["server_pid"], ["worker_pid"], ["server_pid", "worker_pid"]])
async def test_a_killed_child_returns_unasked_on_the_same_address(home, victims):
    before = await home.ensure()
    council = await home.open_council(before)
    for victim in victims:
        psutil.Process(getattr(before, victim)).kill()

    def replaced():
        now = home.find()
        return now and all(getattr(now, victim) != getattr(before, victim) for victim in victims) and now

    after = await home.until(replaced)
    assert after.model_dump(exclude=set(victims)) == before.model_dump(exclude=set(victims))
    assert await home.is_open(after, council.id)


async def test_children_die_with_a_killed_supervisor(home):
    before = await home.ensure()
    council = await home.open_council(before)
    supervisor, *children = home.processes()
    supervisor.kill()
    await home.until(lambda: home.gone(*children))
    assert home.find() is None
    assert service.may_have_open_councils(home.settings)
    after = await home.ensure()
    assert after.address == before.address
    assert await home.is_open(after, council.id)


@pytest.mark.parametrize("survivors", [False, True])
async def test_the_next_command_recovers_from_a_kill_of_everything(home, survivors):
    before = await home.ensure()
    council = await home.open_council(before)
    supervisor, *children = home.processes()
    tethers = [tether for child in children for tether in child.children()]
    for process in [*tethers, supervisor, *([] if survivors else children)]:
        process.kill()
    after = await home.ensure()
    assert home.gone(*children)
    assert after.address == before.address
    assert await home.is_open(after, council.id)


async def test_what_a_reboot_leaves_blocks_nothing_and_a_reused_pid_is_spared(home):
    await home.ensure()
    processes = home.processes()
    processes[0].kill()
    await home.until(lambda: home.gone(*processes))
    assert home.folder.socket.exists()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, cwd=home.folder.path) as stranger:
        home.folder.record(LastRun(pids=[stranger.pid]))
        assert home.find() is None
        assert not home.stop()
        await home.open_council(await home.ensure())
        assert stranger.poll() is None
        stranger.communicate(b"\n")


@pytest.mark.parametrize("victim", ["server", "supervisor"])
async def test_a_kill_during_the_first_schema_creation_does_no_harm(home, victim):
    starting = asyncio.create_task(home.ensure())
    await home.until(lambda: (home.folder.path / "draft.db").exists())
    supervisor = home.processes()[0]
    [maker] = [child for child in supervisor.children() if "--headless" in child.cmdline()]
    (maker if victim == "server" else supervisor).kill()
    running = await starting
    assert await home.is_open(running, (await home.open_council(running)).id)
    assert home.gone(maker)
    assert not list(home.folder.path.glob("draft.*"))


async def test_torn_files_of_an_earlier_run_are_ignored(home):
    home.folder.path.mkdir()
    for name in ("draft.db", "draft.whole", "temporal.db-wal", "last-run.json", "lock", "control"):
        (home.folder.path / name).write_bytes(b'{"po\0\0\xff')
    running = await home.ensure()
    assert await home.is_open(running, (await home.open_council(running)).id)


async def test_ports_taken_since_last_time_are_given_up(home):
    before = await home.ensure()
    council = await home.open_council(before)
    home.stop()
    with occupy(before.address), occupy(before.ui):
        after = await home.ensure()
    assert after.address != before.address
    assert after.ui != before.ui
    assert await home.is_open(after, council.id)


async def test_the_worker_follows_a_server_whose_port_was_taken_while_it_was_down(home):
    before = await home.ensure()
    supervisor = home.processes()[0]
    supervisor.suspend()
    psutil.Process(before.server_pid).kill()

    def take():
        try:
            return occupy(before.address)
        except OSError:
            return None

    with await home.until(take):
        supervisor.resume()
        await home.until(lambda: (now := home.find()) and now.worker_pid != before.worker_pid)
        after = await home.ensure(refresh="now")
    assert psutil.Process(after.worker_pid).environ()["TEMPORAL_ADDRESS"] == after.address != before.address


async def test_a_suspension_past_the_idle_time_loses_no_open_council(home):
    home.configure("idle_minutes = 0.001")
    before = await home.ensure()
    council = await home.open_council(before)
    processes = home.processes()
    for process in processes:
        process.suspend()
    await asyncio.sleep(6)
    for process in processes:
        process.resume()
    await asyncio.sleep(1)  # the supervisor's next look
    assert home.find() == before
    assert await home.is_open(before, council.id)


async def test_a_hung_supervisor_is_reported_and_can_be_stopped(home, monkeypatch):
    await home.ensure()
    processes = home.processes()
    processes[0].suspend()
    monkeypatch.setattr(service, "ANSWER_SECONDS", 0.2)
    with pytest.raises(Unreachable, match="council down"):
        home.find()
    assert home.stop()
    assert home.gone(*processes)


async def test_a_crash_loop_slows_down_and_ends_when_mended(home, tmp_path, monkeypatch):
    broken = tmp_path / "broken"
    monkeypatch.setenv("COUNCIL_TEMPORAL_BINARY", await home.wrap_binary(f"[ -e {broken} ] && echo no luck && exit 7"))
    before = await home.ensure()
    broken.touch()
    psutil.Process(before.server_pid).kill()

    def starts():
        lines = home.folder.log("supervisor").read_text().splitlines()
        return [datetime.fromisoformat(line[:23]) for line in lines if "Started the server" in line]

    await home.until(lambda: len(starts()) >= 4)
    pauses = [(later - earlier).total_seconds() for earlier, later in pairwise(starts()[1:4])]
    assert pauses[0] >= 0.5
    assert pauses[1] >= 1
    with pytest.raises(Unreachable, match=r"(?s)exited with code 7.*no luck"):
        await home.ensure()
    broken.unlink()
    assert (await home.ensure()).address == before.address


async def test_no_room_for_the_database_is_explained_and_leaves_no_half_of_one(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("COUNCIL_TEMPORAL_BINARY", await home.wrap_binary("ulimit -f 64"))
        with pytest.raises(Unreachable, match="disk has space"):
            await home.ensure()
    assert not list(home.folder.path.glob("*.db*"))
    await home.open_council(await home.ensure())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
async def test_logs_that_cannot_be_written_stop_nothing(home):
    home.folder.path.mkdir()
    for name in ("supervisor", "server", "worker"):
        home.folder.log(name).symlink_to("/dev/full")
    before = await home.ensure()
    psutil.Process(before.server_pid).kill()
    await home.until(lambda: (now := home.find()) and now.server_pid != before.server_pid)


async def test_a_damaged_database_is_reported_and_kept(home):
    home.folder.path.mkdir()
    home.folder.database.write_bytes(b"not a database" * 1000)
    with pytest.raises(Unreachable, match=r"(?s)server exited.*server\.log.*not a database"):
        await home.ensure()
    assert home.folder.database.read_bytes() == b"not a database" * 1000


async def test_a_supervisor_that_cannot_start_is_quoted(home, tmp_path, monkeypatch):
    (tmp_path / "pydantic.py").write_text("raise ImportError('a broken installation')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Unreachable, match="a broken installation"):
        await home.ensure()


async def test_a_full_disk_is_named_before_work_begins_and_reading_goes_on(home, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import shutil\nusage = shutil.disk_usage\nshutil.disk_usage = lambda path: usage(path)._replace(free=0)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    running = await home.ensure()
    with pytest.raises(Unreachable, match="is full"):
        await home.ensure(refresh="if_idle")
    assert await home.ensure() == running
