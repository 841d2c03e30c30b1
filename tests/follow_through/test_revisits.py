import asyncio
import shutil
from datetime import UTC, date, datetime, timedelta

import psutil
import pytest

from chamber import answer, until
from council.cli.revisit_texts import deferrals_text, revisits_text, set_if_typed
from council.client import Councils, Workspace
from council.client.typed_dates import read_moment
from council.domain.errors import BadInput, Conflict, NotFound
from council.embedded import service
from council.settings import Settings
from fake_github import FakeGitHub
from web_server import serving

pytestmark = [pytest.mark.in_memory, pytest.mark.usefixtures("deferring")]
NOW = datetime(2031, 1, 31, 15).astimezone()


def soon(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


async def settled(councils):
    """The revisits, once each has opened or failed to."""
    async with asyncio.timeout(90):
        while not all(each.problem for each in await councils.revisits()):
            await asyncio.sleep(0.05)
    return await councils.revisits()


async def at_the_preview(chamber, **fields):
    council = await chamber.start(**fields)
    assert (await answer(council, "go")).gate.kind == "log"
    return council


async def timers(chamber):
    query = f"WorkflowType = 'Revisit' AND TaskQueue = '{chamber.settings.task_queue}' AND ExecutionStatus = 'Running'"
    return (await chamber.client.count_workflows(query)).count


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("2031-03-01", "2031-03-01"),
        (" 2031/3/1 ", "2031-03-01"),
        ("20310301", "2031-03-01"),
        (date(2031, 3, 1), "2031-03-01"),
        ("Tomorrow", "2031-02-01"),
        ("in 1 month", "2031-02-28"),
        ("11 months", "2031-12-31"),
        ("+2w", "2031-02-14"),
        ("1 year", "2032-01-31"),
    ],
)
def test_a_date_is_read_as_people_type_it_and_begins_in_the_morning(typed, day):
    assert f"{read_moment(typed, NOW):%Y-%m-%d %H:%M}" == f"{day} 09:00"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("01/02/2032", "year first"), ("2031-02-30", "year first"), ("", "year first"), ("9999 years", "year first"),
     ("2031-01-30", "has passed"), ("2310-01-01", "years away")],
)  # fmt: skip
def test_a_date_that_is_unclear_past_or_far_is_refused(typed, cause):
    with pytest.raises(BadInput, match=cause):
        read_moment(typed, NOW)


async def test_a_deferral_comes_back_at_a_card_with_the_repository_as_it_then_is_and_spends_nothing(
    chamber, shop, inbox
):
    await chamber.restart(inbox.config())
    council = await at_the_preview(chamber, cwd=shop.root)
    assert "1 Partition the table" in deferrals_text(await council.record())
    assert "Partition the table" in await set_if_typed(council, "revisit 1 in 3 months")
    await answer(council, "save")
    paid = len(chamber.models.calls)

    await chamber.stop_worker()
    moved = await council.revisit(soon(3), deferral=1)
    assert await chamber.councils.revisits() == [moved]
    shop.commit({"AGENTS.md": "We now run two million jobs a day.\n"})
    await chamber.restart()
    assert await settled(chamber.councils) == []

    follow_up = await chamber.councils.get(moved.id)
    record = await follow_up.wait()
    assert (record.gate.kind, record.follows, record.cost.calls) == ("plan", council.id, 0)
    assert len(chamber.models.calls) == paid
    assert "A million jobs a day." in record.question and "revisit spends nothing" in record.card.by_rules
    assert "two million jobs" in await follow_up.file("brief.md")
    await until(lambda: inbox.taken)
    assert inbox.titles() == ["It is time to revisit a decision"]
    assert inbox.taken[0][1]["message"].endswith(f"council attach {moved.id}")
    await answer(follow_up, "go")
    assert (await answer(follow_up, "save")).status == "concluded"


async def test_the_revisit_of_an_unattended_council_waits_too_and_says_when_its_checkout_is_gone(chamber, shop):
    council = await chamber.councils.get((await chamber.run(cwd=shop.root)).id)
    await chamber.stop_worker()
    revisit = await council.revisit("today", "Is Redis cheaper now?", workspace=Workspace(cwd=shop.root))
    shutil.rmtree(shop.root)
    await chamber.restart()
    await settled(chamber.councils)
    record = await (await chamber.councils.get(revisit.id)).wait()
    assert (record.gate.kind, record.unattended, record.question) == ("plan", False, "Is Redis cheaper now?")
    assert "could not get the repository" in " ".join(record.card.text.split())


async def test_a_worker_with_no_checkout_fetches_a_repository_that_it_serves_within_the_same_scope(
    chamber, shop, monkeypatch
):
    shop.commit({"jobs/poll.py": "EVERY = 5\n"})
    council = await chamber.councils.get((await chamber.run(cwd=shop.root, scope=["jobs"])).id)
    shop.commit({"jobs/adr/0001-load.md": "# Two million jobs a day\n", "adr/0001-pay.md": "# Salaries\n"})
    with FakeGitHub(shop.root) as github:
        for name, value in github.environment.items():
            monkeypatch.setenv(name, value)
        readable = []
        for config in ("", '[github]\nrepositories = ["acme/shop"]'):
            assert not github.calls
            await chamber.restart(config)
            revisit = await council.revisit("today")
            assert await settled(chamber.councils) == []
            follow_up = await chamber.councils.get(revisit.id)
            readable.append((await follow_up.wait()).card.tools)
    brief = await follow_up.file("brief.md")
    assert readable == [False, True] and "Two million jobs" in brief and "poll.py" in brief
    assert "Salaries" not in brief and "queue.py" not in brief


async def test_a_revisit_that_cannot_open_stays_listed_with_the_cause_until_it_is_set_again(chamber):
    council = await chamber.councils.get((await chamber.run()).id)
    await chamber.restart("monthly_budget = 0")
    await council.revisit("today")
    failed = await settled(chamber.councils)
    assert "could not open" in revisits_text(failed) and "monthly budget" in revisits_text(failed)

    await chamber.restart("")
    again = await (await chamber.councils.get(council.id)).revisit("today")
    assert await settled(chamber.councils) == []
    assert (await (await chamber.councils.get(again.id)).wait()).gate.kind == "plan"


async def test_cancelling_discarding_and_deleting_each_leave_no_revisit(chamber, shop):
    discarded, deleted = await at_the_preview(chamber, cwd=shop.root), await at_the_preview(chamber, cwd=shop.root)
    first, second = await deleted.revisit("1 year"), await deleted.revisit("2 weeks", deferral="1")
    assert await deleted.revisits() == [second, first]
    with pytest.raises(NotFound, match="numbered from 1 to 1"):
        await deleted.revisit("1 year", deferral=2)
    await deleted.cancel_revisits(first.id)
    assert await deleted.revisits() == [second]
    await deleted.delete()
    async with asyncio.timeout(30):
        while await timers(chamber):
            await asyncio.sleep(0.05)

    await discarded.revisit("1 year")
    await answer(discarded, "discard")
    assert await chamber.councils.revisits() == []
    assert list((chamber.home / "orders").iterdir()) == []
    with pytest.raises(Conflict, match="needs a log"):
        await (await chamber.start()).revisit("1 year")


async def test_revisits_are_set_listed_and_cancelled_over_http(chamber):
    path = f"/v1/councils/{(await chamber.run()).id}/revisits"
    async with serving(chamber.settings) as served:
        web = served.http
        assert (await web.post(path, json={"on": "01/02/2032"})).status_code == 422
        made = await web.post(path, json={"on": "3 months", "deferral": 1})
        assert (made.status_code, made.json()["title"]) == (201, "Partition the table")
        assert (await web.get("/v1/revisits")).json() == [made.json()]
        statuses = [(await web.delete(f"{path}/{made.json()['id']}")).status_code for _ in range(2)]
    assert statuses == [204, 404]


async def test_the_embedded_service_sleeps_through_a_revisit_and_opens_it_when_it_is_overdue(
    models, tmp_path, monkeypatch
):
    # One provider, since each of the two workers imports the SDKs that it has keys for.
    keys = {name: value for name, value in models.env.items() if name.startswith("OPENAI_")}
    for name, value in (keys | {"COUNCIL_HOME": tmp_path / "home", "COUNCIL_LOGS": tmp_path / "logs"}).items():
        monkeypatch.setenv(name, str(value))
    councils = Councils(settings := Settings.load())
    try:
        council = await councils.start(format="perspectives", question="Tabs or spaces?", unattended=True)
        await council.result()
        far = await council.revisit("1 year", "And in a year?")
        (worker := psutil.Process(service.find(settings).worker_pid)).suspend()  # so that it is overdue at the stop
        near = await council.revisit("today")
        assert worker.status() == psutil.STATUS_STOPPED
        await asyncio.to_thread(service.stop, settings)
        assert not service.may_have_open_councils(settings)

        await councils.list()
        async with asyncio.timeout(90):
            while await councils.revisits() != [far]:
                await asyncio.sleep(0.1)
        assert (await (await councils.get(near.id)).wait()).gate.kind == "plan"
    finally:
        await asyncio.to_thread(service.stop, settings)
