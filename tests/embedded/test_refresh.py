import os
import sys
from datetime import timedelta

import psutil
import pytest
from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

from council.client import Councils
from council.domain.errors import Unreachable
from council.embedded import launch, service
from council.embedded.children import Child, ChildSlot
from council.embedded.launch import Launch

KEY, NEW_KEY = "a-first-key-for-this-test", "a-second-key-for-this-test"


@workflow.defn(name="Council", sandboxed=False)
class CouncilWithACall:
    @workflow.run
    async def run(self):
        await workflow.execute_activity("call", task_queue="elsewhere", start_to_close_timeout=timedelta(hours=1))

    @workflow.query
    def has_called(self):
        return True


def variables(pid):
    return psutil.Process(pid).environ()


async def test_only_the_worker_holds_keys_and_a_new_one_replaces_it_keeping_the_others(used_home, monkeypatch):
    home = used_home
    home.configure(
        '[providers.lab]\nkind = "compatible"\nbase_url = "http://127.0.0.1:9/v1"\n'
        'api_key_env = "LAB_TOKEN"\ndeep = "m"\nstandard = "m"\n'
    )
    for name in ("OPENAI_API_KEY", "LAB_TOKEN", "TEMPORAL_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    monkeypatch.setenv("NOT_UTF8", os.fsdecode(b"caf\xe9"))
    running = await home.ensure(refresh="now")
    assert service.held_variables(home.settings) == {"OPENAI_API_KEY", "LAB_TOKEN"}
    holders = {(p.pid, name) for p in home.processes() for name, value in p.environ().items() if value == KEY}
    assert holders == {(running.worker_pid, "OPENAI_API_KEY"), (running.worker_pid, "LAB_TOKEN")}
    assert not [file for file in home.path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]

    old = psutil.Process(running.worker_pid)
    monkeypatch.delenv("LAB_TOKEN")
    monkeypatch.setenv("OPENAI_API_KEY", NEW_KEY)
    assert await home.ensure() == running
    second = await home.ensure(refresh="now")
    assert second.server_pid == running.server_pid
    assert variables(second.worker_pid)["OPENAI_API_KEY"] == NEW_KEY
    assert variables(second.worker_pid)["LAB_TOKEN"] == KEY
    await home.until(lambda: home.gone(old))

    monkeypatch.delenv("OPENAI_API_KEY")
    assert await home.ensure(refresh="now") == second


async def test_a_dry_run_counts_on_a_token_that_only_the_worker_holds(used_home, monkeypatch):
    with monkeypatch.context() as another_shell:
        another_shell.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
        await used_home.ensure()
    card = await Councils(used_home.settings).draft(format="perspectives", question="Move?")
    assert card.chair.startswith("anthropic:")


async def test_a_key_that_a_child_prints_is_not_logged(home):
    home.folder.path.mkdir()
    slot = ChildSlot("worker", home.folder, None)
    await Child(slot, [sys.executable, "-c", f"print('bad key {KEY}')"], {}, {"OPENAI_API_KEY": KEY}).ended.wait()
    slot.log.handlers[0].close()
    assert home.folder.log("worker").read_text() == "bad key $OPENAI_API_KEY\n"


@pytest.mark.timeout(55)  # under the minute that it would wait for news of a queue whose name has a slash
async def test_a_start_leaves_the_worker_alone_until_no_call_is_in_flight(used_home, monkeypatch):
    home = used_home
    home.configure("idle_minutes = 0.1")
    monkeypatch.setenv("COUNCIL_TASK_QUEUE", "team/council")
    first = await home.ensure(refresh="now", keep=True)
    client = await Client.connect(first.address)
    async with Worker(client, task_queue="test", workflows=[CouncilWithACall]):
        council = await client.start_workflow("Council", id="busy", task_queue="test")
        await council.query("has_called")
    while not (await client.count_workflows("WorkflowId = 'busy'")).count:
        pass
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert await home.ensure(refresh="if_idle") == first
    assert service.held_variables(home.settings) == set()

    await council.terminate()
    await home.until(lambda: service.held_variables(home.settings))
    assert variables(home.find().worker_pid)["OPENAI_API_KEY"] == KEY

    await home.open_council(first)  # open, but with no call
    monkeypatch.setenv("OPENAI_API_KEY", NEW_KEY)
    await home.ensure(refresh="if_idle")
    assert service.held_variables(home.settings) == {"OPENAI_API_KEY"}
    await home.until(lambda: variables(home.find().worker_pid).get("OPENAI_API_KEY") == NEW_KEY, 2)


@pytest.mark.parametrize("change", ["config", "code", "PATH", "COUNCIL_LOGS", "COUNCIL_STORE", "COUNCIL_TASK_QUEUE"])
def test_settings_and_code_count_as_a_change_and_other_variables_do_not(home, tmp_path, monkeypatch, change):
    code = tmp_path / "package" / "data" / "prompt.md"
    code.parent.mkdir(parents=True)
    code.touch()
    os.utime(code, (0, 0))
    monkeypatch.setattr(launch, "PACKAGE", tmp_path / "package")
    before = Launch.of_caller(home.settings)
    monkeypatch.setenv("COLUMNS", "77")
    assert not Launch.of_caller(home.settings).differs_from(before)
    if change == "config":
        home.configure("budget = 3")
    elif change == "code":
        code.write_text("new")
    else:
        monkeypatch.setenv(change, "/elsewhere")
    assert Launch.of_caller(home.settings).differs_from(before)


async def test_a_worker_that_cannot_start_is_quoted_and_recovers_once_mended(used_home):
    home = used_home
    settings = home.settings
    home.configure("budgt = 3")
    with pytest.raises(Unreachable, match=r"(?s)worker exited with code 2.*budgt"):
        await service.ensure(settings, refresh="now")
    assert await service.ensure(settings), "reading a council needs no worker"

    home.configure("budget = 3")
    assert not home.gone(psutil.Process((await home.ensure(refresh="if_idle")).worker_pid))
