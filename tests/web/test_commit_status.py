import asyncio
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from chamber import until
from council.activities.abandoned_statuses import end_abandoned_statuses
from council.activities.dependencies import Dependencies
from council.client import Workspace
from council.client.deleting import delete
from council.domain import names
from council.domain.errors import Unreachable
from council.domain.events import Ended
from council.domain.record import Record
from council.hosts.pull_folder import LatestReview, PullFolder, shown_pending
from council.hosts.registry import parse_pull
from council.meeting.pull_messages import PullUpdate
from council.storage.store import Store
from council.web.deliveries import Deliveries, read_event
from fake_github import FakeGitHub
from fake_gitlab import FakeGitLab
from fake_host import error
from standin import Turn
from team import SIGN, id_of, on_each_host, team_on

pytestmark = pytest.mark.in_memory


@pytest.fixture
async def team(request, chamber, monkeypatch):
    async with team_on(getattr(request, "param", FakeGitLab), chamber, monkeypatch, "update_pr = true") as team:
        team.finds()
        yield team


async def test_a_superseded_review_says_so_on_its_own_commit(team):
    stale, first = await team.stalls(team.host.event("open")), team.head
    team.finds()
    team.repo.commit({"tax.py": "RATE = 7\n"})
    latest = await team.review("push")
    assert (await team.record(stale)).status == "halted"
    assert f"superseded. {latest.id}" in team.has_had("pending", "stopped", commit=first)
    team.has_had("pending", "passed")


async def test_a_worker_that_reads_a_later_push_leaves_no_commit_pending(team, chamber):
    await chamber.stop_worker()
    delivered, first = await team.send(team.host.event("open")), team.head
    team.repo.commit({"tax.py": "RATE = 7\n"})
    await chamber.restart()
    await team.record(delivered)
    assert "Superseded" in team.has_had("pending", "stopped", commit=first)
    team.has_had("pending", "passed")


@on_each_host
async def test_a_move_to_another_base_is_reviewed_again_and_an_edit_is_not(team):
    stale = await team.stalls(team.host.event("open"))
    assert not (await team.send(team.host.event("edit"))).started
    team.finds()
    team.repo.git("branch", "release", "main")
    team.host.pulls[1]["base"] = "release"
    await team.review("retarget")
    assert (await team.record(stale)).status == "halted"
    assert [status["state"] for status in team.statuses()][-1] == team.host.words["passed"]
    assert not any("Halted" in status["description"] for status in team.statuses())


async def test_a_refusal_says_why_at_the_door_and_at_the_worker(team, chamber):
    team.repo.git("switch", "--quiet", "main")
    team.repo.commit({".council.toml": "budget = \n"})
    assert (await team.review()).refused
    assert team.has_had("pending", "unclear").startswith("Refused: .council.toml is not valid")

    await chamber.stop_worker()
    await chamber.start()
    chamber.settings.max_open_councils = 1
    assert (await team.post(team.host.event("push"))).status_code == 429
    assert "max_open_councils" in team.has_had("pending", "unclear", "pending", "unclear")


@pytest.mark.parametrize("team", [FakeGitHub], indirect=True)
async def test_a_refusal_for_the_monthly_budget_says_so_in_githubs_short_status(team, chamber):
    await chamber.restart(f"monthly_budget = 0\n{chamber.settings.file.read_text()}")
    assert (await team.review()).refused and not chamber.models.calls
    assert "of the monthly budget of $0.00 is spent" in team.has_had("pending", "unclear")


async def sweep(chamber, before=None):
    await end_abandoned_statuses(Dependencies(chamber.settings), chamber.client, before or datetime.now(UTC))


async def test_a_review_that_temporal_terminates_has_its_status_ended_for_it(team, chamber):
    began, delivered = datetime.now(UTC), await team.stalls(team.host.event("open"))
    await sweep(chamber)
    await chamber.client.get_workflow_handle(delivered.id).terminate()
    await sweep(chamber, began)
    assert await chamber.councils.pull_updates.problems(f"{delivered.id}/abandoned") == []
    team.has_had("pending")
    await sweep(chamber)
    assert await chamber.councils.pull_updates.problems(f"{delivered.id}/abandoned") == []
    assert team.has_had("pending", "unclear") == "Failed: The review was terminated in Temporal."
    assert not await shown_pending(Store(chamber.settings.store)).dates()


@pytest.mark.real_temporal
async def test_a_worker_that_starts_ends_the_status_of_a_review_that_was_terminated_in_the_queue(team, chamber):
    await chamber.stop_worker()
    delivered = await team.send(team.host.event("open"))
    await chamber.client.get_workflow_handle(delivered.id).terminate()
    os.utime(Path(chamber.settings.store, "pulls/pending", delivered.id), (0, 0))
    chamber.spawn_worker()
    await until(lambda: len(team.statuses()) == 2)
    assert "terminated" in team.has_had("pending", "unclear")


async def test_a_review_that_is_deleted_before_any_worker_saw_it_has_its_status_ended(team, chamber):
    await chamber.stop_worker()
    delivered = await team.send(team.host.event("open"))
    await delete(chamber.councils._connection, delivered.id, None)
    await sweep(chamber)
    await chamber.restart()
    assert await chamber.councils.pull_updates.problems(f"{delivered.id}/abandoned") == []
    assert "deleted" in team.has_had("pending", "unclear")


async def test_a_late_word_of_an_earlier_runs_end_leaves_a_resumed_review_pending(team, chamber):
    delivered = await team.stalls(team.host.event("open"))
    late = PullUpdate(pr=team.url, council=delivered.id, ended=Ended(status="failed"), run="an earlier one")
    queue = chamber.settings.task_queue
    await chamber.client.execute_workflow(names.PULL_REQUEST_WORKFLOW, late, id="late", task_queue=queue)
    team.has_had("pending")


async def test_a_failed_review_says_why_and_is_pending_again_when_resumed(team, chamber):
    chamber.models.script = lambda call: Turn(status=400)
    failed = await team.review()
    assert team.has_had("pending", "unclear").startswith(f"Failed: {failed.reason[:20]}")
    team.finds()
    council = await chamber.councils.get(failed.id)
    await council.resume()
    await council.result()
    team.has_had("pending", "unclear", "pending", "passed")


async def test_a_review_that_its_user_aborts_ends_its_status(team, chamber):
    await chamber.restart("")
    council = await chamber.councils.start(format="review", pr=team.url, update_pr=True, workspace=Workspace())
    await council.wait()
    team.has_had("pending")
    await council.reply("abort")
    await council.result()
    assert team.has_had("pending", "stopped").startswith("Aborted")
    assert team.statuses()[-1]["target_url"] == team.url


async def test_a_review_of_some_paths_says_so_and_sets_no_status(team, chamber):
    await chamber.councils.start(format="review", pr=team.url, update_pr=True, paths=["pay.py"], unattended=True)
    await until(lambda: "Narrowed to `pay.py`" in team.host.description)
    assert not team.host.statuses


async def test_a_status_that_the_host_cannot_take_now_is_set_later(team, chamber):
    delivered = await team.stalls(opened := team.host.event("open"))
    team.host.fail("POST", "/statuses/", error(502, "Bad Gateway"))
    halted = await (await chamber.councils.get(delivered.id)).halt("Enough.")
    assert "goes on trying" in halted.conversation[-1].text
    await team.settle(opened, delivered)
    assert team.has_had("pending", "stopped") == "Halted: Enough."


async def test_a_halt_does_not_wait_for_a_store_that_is_down_and_its_status_follows(team, chamber, monkeypatch):
    async def down_once(folder, council):
        monkeypatch.setattr(PullFolder, "claims_of", working)
        raise Unreachable("The store is down.")

    delivered, working = await team.stalls(opened := team.host.event("open")), PullFolder.claims_of
    monkeypatch.setattr(PullFolder, "claims_of", down_once)
    halted = await (await chamber.councils.get(delivered.id)).halt("Enough.")
    assert "store is down" in halted.conversation[-2].text
    await team.settle(opened, delivered)
    assert team.has_had("pending", "stopped") == "Halted: Enough."


@on_each_host
@pytest.mark.parametrize("was_reviewed", [False, True], ids=["when it is opened", "after a review of its own"])
async def test_a_skipped_pull_request_cannot_turn_another_of_the_same_commit_green(team, chamber, was_reviewed):
    async def always(host, pull):
        return "its target branch is skipped"

    team.finds(SIGN)
    await team.review()
    shutil.rmtree(Path(chamber.settings.store, "pulls"))  # a CI job knows only its own pull request
    delivery, url = team.host.event("open"), team.host.open_pull("feature")
    if was_reviewed:
        await (await chamber.councils.start(format="review", pr=url, update_pr=True, unattended=True)).result()
    second = read_event(team.host.key, delivery.name, delivery.payload)
    second.ref = parse_pull(url)
    assert "skipped" in (await Deliveries(chamber.councils, why_skipped=always).handle(second)).reason
    team.has_had(*["pending", "failed"] * (1 + was_reviewed))


async def test_a_skip_replaces_the_pull_requests_own_review_and_anothers_skip(team, chamber):
    async def skip(url, why):
        async def rule(host, pull):
            return why

        delivery = team.host.event("label")
        push = read_event(team.host.key, delivery.name, delivery.payload)
        push.ref = parse_pull(url)
        await Deliveries(chamber.councils, why_skipped=rule).handle(push)

    await skip(team.host.open_pull("feature"), "its target branch is skipped")
    team.finds(SIGN)
    await team.review()
    await skip(team.url, "it is labelled")
    assert team.has_had("passed", "pending", "failed", "passed") == "skipped: it is labelled"


@pytest.mark.parametrize("by_comment", [True, False], ids=["by comment", "over the API"])
async def test_a_review_that_was_asked_for_despite_a_skip_stands_until_the_next_commit(team, chamber, by_comment):
    async def always(host, pull):
        return "its author is skipped"

    async def job(delivery):
        deliveries = Deliveries(chamber.councils, why_skipped=always)
        event = read_event(team.host.key, delivery.name, delivery.payload)
        assert await deliveries.finish(event, await deliveries.handle(event)) == []

    team.finds(SIGN)
    await job(team.host.event("open"))
    if by_comment:
        await job(team.host.comment("lead", "/council review"))
    else:
        await (await chamber.councils.start(format="review", pr=team.url, update_pr=True, unattended=True)).result()
    for what in ("label", "open", "label"):
        await job(team.host.event(what))
        team.has_had("passed", "pending", "failed")
    team.repo.commit({"tax.py": "RATE = 7\n"})
    await job(team.host.event("push"))
    assert team.has_had("passed") == "skipped: its author is skipped"


async def test_of_two_reviews_that_conclude_together_the_later_one_stands(tmp_path):
    folder = PullFolder(Store(str(tmp_path)), parse_pull("https://github.com/acme/shop/pull/1"))
    for day in range(1, 20, 2):
        records = [Record(id=f"r-{n}", started=datetime(2026, 1, n, tzinfo=UTC)) for n in (day + 1, day)]
        await asyncio.gather(*(folder.keep_if_latest(LatestReview(record=each, context="")) for each in records))
        assert (await folder.reviewed()).record == records[0]
    await folder.keep_if_latest(LatestReview(record=records[1], context=""))
    assert (await folder.reviewed()).record == records[0] and len([*tmp_path.rglob("*.json")]) == 1


async def test_a_dismissal_through_any_door_updates_the_pull_request(team, chamber):
    team.finds(SIGN)
    record = await team.review()
    await (await chamber.councils.get(record.id)).dismiss(id_of(record, SIGN), "Intended.", by="lead")
    await until(lambda: "dismissed by lead" in team.host.description)
    team.has_had("pending", "failed", "passed")


async def test_a_job_with_no_service_skips_by_a_rule_until_the_rule_lapses(team, chamber):
    async def labelled_by_a_writer(host, pull):
        labeller = (await host.labellers()).get("no-review")
        return "it is labelled no-review" if labeller and await host.may_write(labeller) else None

    async def job(delivery):
        deliveries = Deliveries(chamber.councils, fields={"budget": 3}, why_skipped=labelled_by_a_writer)
        event = read_event(team.host.key, delivery.name, delivery.payload)
        delivered = await deliveries.handle(event)
        assert await deliveries.finish(event, delivered) == []
        return delivered

    team.host.add_label("no-review", "lead")
    opened = team.host.event("open")
    team.host.fail("POST", "/statuses/", error(502, "Bad Gateway"))
    assert (await job(opened)).id is None
    await until(team.statuses)
    assert team.has_had("passed") == "skipped: it is labelled no-review" and not chamber.models.calls
    team.host.add_label("no-review", "reader")
    assert (await team.record(await job(team.host.event("label")))).cap == 3
    await job(team.host.event("label"))
    await job(opened)
    assert team.has_had("passed", "pending", "passed") == "pass"
