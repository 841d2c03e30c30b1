import asyncio
import logging
import socketserver
import threading
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy

import pytest
from pydantic import SecretStr

from chamber import QUESTION, replay, until
from council.activities import notifying
from council.cli.doctor import examine
from council.domain.errors import BadInput
from council.domain.record import Summary
from council.meeting import continuation, reminders
from council.notifications import wording
from council.notifications.outcomes import Outcome
from council.notifications.sending import send
from council.settings import Settings
from council.storage.spending import Month, SpendingEntry, project_key
from scripts import calm

pytestmark = pytest.mark.in_memory
KEY = "sk-ant-api03-" + "Zq7x" * 23 + "AAA"


@pytest.fixture(autouse=True)
def _soon(monkeypatch, models):
    monkeypatch.setattr(reminders, "UNANSWERED", timedelta(seconds=0.1))
    monkeypatch.setattr(notifying, "WATCHER_SECONDS", 0.1)
    models.script = calm


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path, logs=tmp_path, store=str(tmp_path))


async def deliveries(chamber, count):
    """Waits for that many notifications to be settled, sent or not."""
    query = f"WorkflowType = 'Notify' AND TaskQueue = '{chamber.settings.task_queue}'"
    async with asyncio.timeout(60):
        while (await chamber.client.count_workflows(f"{query} AND ExecutionStatus = 'Completed'")).count < count:
            await asyncio.sleep(0.05)
    return [run async for run in chamber.client.list_workflows(query)]


@pytest.mark.real_temporal
async def test_a_waiting_gate_is_told_once_to_each_address_through_an_outage_and_a_restart(chamber, inbox, caplog):
    caplog.set_level(logging.DEBUG)
    inbox.down.add("flaky")
    await chamber.restart('public_url = "https://council.example.com/c/"\n' + inbox.config("team", "flaky"))
    council = await chamber.start("perspectives", f"Should we rotate {KEY} today? Ask @everyone.\n\nprint('code')")
    await until(lambda: inbox.refused and "Address 2 of `notify` did not take" in caplog.text and inbox.taken)
    await until(lambda: list(chamber.home.rglob("*.sent-1")))
    assert not (await council.health()).retries

    inbox.down.clear()
    await chamber.restart()
    (run,) = await deliveries(chamber, 1)
    assert inbox.titles("team") == inbox.titles("flaky") == ["A council waits for you to approve its card"]
    assert inbox.taken[0][1]["message"].splitlines() == [
        "Should we rotate [masked secret] today? Ask @\u2060everyone.",
        f"https://council.example.com/c/councils/{council.id}",
    ]

    record = await council.halt()
    histories = [await chamber.client.get_workflow_handle(id).fetch_history() for id in (council.id, run.id)]
    await replay(histories[0], chamber.deps.store)
    files = [file for file in chamber.folder.rglob("*") if file.is_file() and file.name != "config.toml"]
    kept = [caplog.text, record.model_dump_json(), repr(chamber.settings), str(await examine(chamber.settings))]
    kept += [str(event) for history in histories for event in history.events]
    assert not [text for text in (*kept, *(str(file.read_bytes()) for file in files)) if inbox.token in text]
    assert not [each for each in record.conversation if each.kind == "notice"]


async def test_a_gate_is_warned_of_before_it_expires_and_its_unwatched_end_is_told(chamber, inbox, monkeypatch):
    monkeypatch.setattr(reminders, "UNANSWERED", timedelta(days=1))
    monkeypatch.setattr(reminders, "LAST_SHARE", 0.95)
    await chamber.restart(f"gate_days = {4 / 86400}\n" + inbox.config())
    council = await chamber.start("perspectives")
    await deliveries(chamber, 2)
    assert sorted(inbox.titles()) == ["A council has halted", "A council is about to stop waiting for you"]
    assert f"{QUESTION}\ncouncil show {council.id}" in [message["message"] for _, message in inbox.taken]
    assert (await council.record()).reason == "Nobody answered the plan gate in time."


async def test_a_council_that_continues_as_new_at_a_gate_does_not_remind_twice(chamber, inbox, monkeypatch):
    await chamber.restart(inbox.config())
    council = await chamber.start("perspectives")
    await deliveries(chamber, 1)
    monkeypatch.setattr(continuation, "LONG", (1, 1))
    for number in range(2):
        await council.note(f"Note {number}")
    await council.reply("go")
    assert (await council.wait(lambda record: record.turns)).turns
    await council.halt()
    runs = [run async for run in chamber.client.list_workflows(f"WorkflowId = '{council.id}'")]
    assert len(runs) > 1 and inbox.titles().count("A council waits for you to approve its card") == 1


async def test_an_end_that_somebody_watched_or_brought_about_is_not_told(chamber, inbox, monkeypatch):
    monkeypatch.setattr(reminders, "UNANSWERED", timedelta(days=1))
    monkeypatch.setattr(notifying, "WATCHER_SECONDS", 2)
    await chamber.restart(inbox.config())
    halted = await chamber.start("perspectives")
    await halted.wait()
    await halted.halt()
    await chamber.run("perspectives")
    assert len(await deliveries(chamber, 1)) == 1
    assert inbox.taken == []


async def test_a_nearly_used_monthly_budget_is_told_once_and_a_bad_address_harms_nothing(chamber, inbox, monkeypatch):
    monkeypatch.setattr(notifying, "WATCHER_SECONDS", 600)
    await chamber.restart(f'monthly_budget = 100\nnotify = ["nonesuch://{inbox.token}", "{inbox.address()}"]')
    await Month(chamber.deps.store).add(SpendingEntry("other", project_key(None), (1, 0), 85, 85, 85))
    for _ in range(2):
        assert (await chamber.run("perspectives")).status == "concluded"
    await deliveries(chamber, 1)
    ((_, message),) = inbox.taken
    assert message["title"] == "The monthly budget for councils is nearly used up"
    assert "of the monthly budget of $100" in message["message"]


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.mail = b"".join(iter(self.rfile.readline, b".\r\n"))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


async def test_a_title_stays_text_in_a_mail(settings):
    council = Summary(id="design-1", question="队列 <img src=x> or <!channel>?\r\nBcc: a@example.com")
    message = wording.expiring(settings, council, "log", datetime(2031, 3, 1, 9, tzinfo=UTC))
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"mailto://127.0.0.1:{server.server_address[1]}?from=council@example.com&to=team@example.com"
        assert await send(settings, SecretStr(address), message) == Outcome.SENT
    mail = message_from_bytes(server.mail, policy=policy.default)
    assert (mail["Subject"], mail["Bcc"]) == ("A council is about to stop waiting for you", None)
    assert mail.get_content_type() == "text/plain" and "<!channel" not in mail.get_content()
    assert all(words in mail.get_content() for words in ("队列", "2031-03-01 09:00 UTC"))


@pytest.mark.parametrize(
    "line", ['notify = "json://SECRET"', 'notify = [["json://SECRET"]]', "notify = [json://SECRET]"]
)
def test_a_wrong_notify_setting_is_refused_without_quoting_it(line, tmp_path, monkeypatch):
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text(line)
    with pytest.raises(BadInput, match="line 1") as refusal:
        Settings.load()
    assert "SECRET" not in str(refusal.value)
