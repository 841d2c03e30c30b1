import asyncio
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from chamber import answer
from council.activities.dependencies import Dependencies
from council.activities.monthly_budget import Holds
from council.activities.sweeping import sweep
from council.client import Councils
from council.domain.errors import BadInput
from council.domain.request import Request
from council.intake.packing import REQUEST
from council.meeting.messages import Hold, Place
from council.storage.spending import Month, SpendingEntry, council_key, project_key, renewal
from repos import make_repo
from scripts import calm
from web_server import serving

pytestmark = pytest.mark.in_memory
SMALL = {"model": "sonnet", "seats": ["optimist", "skeptic", "operator"]}


def as_long_as_estimated(call):
    turn = calm(call)
    return replace(turn, fields=turn.fields | {"text": "word " * 1000})


async def standing(chamber):
    month = Month(chamber.deps.store)
    (found,) = month.standings(await month.entries(), {None: 1})
    return found


async def spend_elsewhere(chamber, usd, *, held=0, step=0, moment=None):
    entry = SpendingEntry("other", project_key("example.com/other"), (1, step), usd, usd, usd + held)
    await Month(chamber.deps.store, moment).add(entry)


async def test_past_the_budget_a_start_is_refused_with_the_amount_and_the_date(chamber):
    deleted = await chamber.start("perspectives", unattended=True, **SMALL)
    spent = (await deleted.result()).cost.usd
    await deleted.delete()
    await spend_elsewhere(chamber, 49.99 - spent)
    await chamber.restart("monthly_budget = 50")
    calls, renews = len(chamber.models.calls), renewal(datetime.now(UTC))
    words = f"$49.99 of the monthly budget of $50.00 is spent. It renews on 1 {renews:%B %Y}."
    async with serving(chamber.settings) as web:
        refused = await web.http.post("/v1/councils", json={"question": "Move?"})
    assert refused.status_code == 422 and words in refused.json()["error"]

    chamber.councils = Councils(chamber.settings.model_copy(update={"monthly_budget": None}))
    with pytest.raises(BadInput) as by_the_worker:
        await chamber.run()
    assert words in str(by_the_worker.value) and len(chamber.models.calls) == calls


async def test_last_months_spending_does_not_count(chamber):
    await spend_elsewhere(chamber, 50, moment=datetime.now(UTC).replace(day=1) - timedelta(days=1))
    await chamber.restart("monthly_budget = 50")
    record = await chamber.run("perspectives", **SMALL)
    now = await standing(chamber)
    assert record.status == "concluded" and now.spent == now.most == pytest.approx(record.cost.usd, abs=1e-5)


async def test_the_daily_sweep_drops_superseded_entries_and_changes_no_sum(chamber):
    for step in range(4):
        await spend_elsewhere(chamber, step + 0.123456, step=step)
    files = sorted(Path(chamber.settings.store, "spending").glob("*/*"))
    for file in files[:3]:
        os.utime(file, (0, 0))
    files[0].with_name("Thumbs.db").touch()
    await sweep(chamber.deps)
    assert [file.exists() for file in files] == [False, False, True, True]
    assert (await standing(chamber)).spent == 3.123456


async def test_a_projects_own_budget_holds_that_project_alone_and_cannot_raise_the_whole(chamber):
    await chamber.restart("monthly_budget = 50")
    frugal = make_repo(chamber.folder / "a", {".council.toml": "monthly_budget = 0.01"}, origin="git@example.com:a")
    lavish = make_repo(chamber.folder / "b", {".council.toml": "monthly_budget = 900"}, origin="git@example.com:b")
    with pytest.raises(BadInput, match=r"budget of \$0.01 for example.com/a .* the project's .council.toml"):
        await chamber.run(cwd=frugal.root)
    assert (await chamber.run(cwd=lavish.root)).status == "concluded"
    await spend_elsewhere(chamber, 50)
    with pytest.raises(BadInput, match=r"budget of \$50.00 is spent"):
        await chamber.run(cwd=lavish.root)


async def test_a_projects_budget_holds_its_councils_that_come_without_the_repository(chamber):
    project = "example.com/a"
    repo = make_repo(chamber.folder / "a", {".council.toml": "monthly_budget = 5"}, origin="git@example.com:a")
    first = await chamber.run("perspectives", cwd=repo.root, **SMALL)
    await Month(chamber.deps.store).add(SpendingEntry("other", project_key(project), (1, 0), 5, 5, 5))
    with pytest.raises(BadInput, match=r"budget of \$5.00 for example.com/a"):
        await chamber.councils.follow_up(first.id, "And now?")
    with pytest.raises(BadInput, match=r"budget of \$5.00 for example.com/a"):
        await chamber.start("panel", project=project)

    repo.commit({".council.toml": ""})
    await (await chamber.start(cwd=repo.root)).wait()
    assert (await (await chamber.councils.follow_up(first.id, "And now?")).wait()).gate.kind == "plan"


async def test_a_running_council_meets_its_budget_gate_and_goes_on_when_the_budget_is_raised(chamber):
    await chamber.restart("monthly_budget = 50")
    council = await chamber.start("board", model="sonnet")
    await answer(council, "go")
    while not (record := await council.wait()).turns:
        await council.reply("skip")
    assert (await standing(chamber)).most < record.cost.usd + 0.1  # at a gate it holds only the room for its log
    await spend_elsewhere(chamber, 49.9)
    record = await answer(council, "skip")
    assert (record.gate.kind, record.gate.choices) == ("budget", ["retry", "wrap up", "stop"])
    assert "monthly budget of $50.00" in record.gate.text and "It renews on 1 " in record.gate.text
    assert (await answer(council, "retry")).gate.kind == "budget"
    await council.halt()
    await chamber.restart("monthly_budget = 60")
    await council.resume()
    record = await council.wait()
    assert record.gate.kind != "budget" and not chamber.paid_twice()
    assert sum("of the monthly budget of $60.00 is spent" in remark.text for remark in record.conversation) == 1


async def test_a_council_waits_for_what_others_hold_and_do_not_use(chamber):
    await spend_elsewhere(chamber, 0, held=50)
    await chamber.restart("monthly_budget = 50")
    council = await chamber.start("perspectives", unattended=True, **SMALL)
    await council.wait(lambda record: any("Waiting for them" in remark.text for remark in record.conversation))
    assert not chamber.models.calls
    await spend_elsewhere(chamber, 1, step=1)
    record = await council.result()
    assert (record.status, record.incomplete) == ("concluded", None)


async def test_councils_started_at_once_do_not_pass_it_together(chamber):
    await chamber.restart("monthly_budget = 0.6")
    chamber.models.script = as_long_as_estimated
    starts = (chamber.run("perspectives", f"Move {number}?", **SMALL) for number in range(12))
    ends = await asyncio.gather(*starts, return_exceptions=True)
    records = [end for end in ends if not isinstance(end, BadInput)]
    spent = sum(record.cost.usd for record in records)
    assert 0.3 < spent <= 0.6 and sum(record.cost.calls for record in records) == len(chamber.models.calls)
    assert (await standing(chamber)).most == pytest.approx(spent, abs=1e-4)
    stopped = [record.reason or record.incomplete for record in records if record.reason or record.incomplete]
    assert all("monthly budget" in why for why in stopped) and len(records) - len(stopped) < 12


async def place_of_a_council(chamber):
    council = await chamber.start()
    await council.wait()
    request = await chamber.deps.store.council(council.id).load(REQUEST, Request)
    return Place(council=council.id, snapshot=request.snapshot)


async def test_a_hundred_holds_asked_of_ten_workers_at_once_do_not_pass_it(chamber):
    place, now = await place_of_a_council(chamber), datetime.now(UTC)
    workers = [Holds(Dependencies(chamber.settings.model_copy(update={"monthly_budget": 30}))) for _ in range(10)]
    amounts = {"event": 1, "spent": 0, "reserve": 0, "needed": 1, "wanted": 2}
    holds = [Hold(place=place, started=now + timedelta(microseconds=number), **amounts) for number in range(100)]
    held = await asyncio.gather(*(workers[number % 10].hold(hold) for number, hold in enumerate(holds)))
    assert 15 < sum(each.most for each in held) <= 30


async def test_what_a_council_spent_before_its_first_hold_counts_also_when_that_is_refused(chamber):
    place, amounts = await place_of_a_council(chamber), {"spent": 2, "reserve": 0, "needed": 2, "wanted": 2}
    worker = Holds(Dependencies(chamber.settings.model_copy(update={"monthly_budget": 3})))
    held = await worker.hold(Hold(place=place, started=datetime.now(UTC), event=9, **amounts))
    assert held.refusal and (await standing(chamber)).spent == 2


async def test_a_council_that_spans_two_months_is_charged_to_each_once(chamber):
    place, started = await place_of_a_council(chamber), datetime.now(UTC).replace(day=1) - timedelta(days=1)
    await Month(chamber.deps.store, started).add(
        SpendingEntry(council_key(place.council, started), "p", (1, 0), 7, 7, 7)
    )
    worker = Holds(Dependencies(chamber.settings.model_copy(update={"monthly_budget": 3})))
    held = await worker.hold(Hold(place=place, started=started, event=9, spent=8, reserve=0, needed=2, wanted=5))
    now = await standing(chamber)
    assert (held.most, now.spent, now.most) == (10, 1, 3)
