"""A council that Temporal ends gets a partial log from the next command that meets it, and can be resumed."""

import asyncio
from pathlib import Path

import pytest
from temporalio.client import WorkflowFailureError

from chamber import answer, until
from council.storage.spending import Month, SpendingEntry
from reviewing import INJECTION, report, run, script, shop, start
from scripts import NEVER, when

pytestmark = pytest.mark.in_memory


async def terminated_in_cross_talk(chamber):
    refusing = when("the opening", "qa-engineer", times=1, refuse=True)
    chamber.models.script = when("round 1", times=3, delay=NEVER, otherwise=refusing)
    council = await chamber.start()
    await answer(council, "add historian")
    await council.note("Mind the cost.")
    await answer(council, "go")
    await council.reply("continue")
    await until(lambda: len(chamber.calls("round 1")) == 3)
    await chamber.client.get_workflow_handle(council.id).terminate(reason="By the operator.")
    return council


async def test_it_gets_its_log_with_no_worker_and_resumes_where_it_stood(chamber):
    council = await terminated_in_cross_talk(chamber)
    await chamber.stop_worker()
    record, twin = await asyncio.gather(council.record(), council.record())
    assert (record.status, len(record.turns), twin.log) == (
        "failed",
        3,
        record.log,
    )
    assert "By the operator." in record.log
    assert Path(record.log_path).read_text() == record.log and len(list(chamber.logs.iterdir())) == 1
    seen = [event async for event in council.events()][-1]

    await chamber.restart()
    await council.resume()
    assert (await council.wait()).gate.kind == "log"
    record = await answer(council, "save")
    assert (record.status, chamber.paid_twice(), len(chamber.calls(seat="qa-engineer"))) == ("concluded", [], 1)
    assert seen.log and (await anext(council.events())).number > seen.number


async def test_a_resumed_council_shows_its_whole_conversation_once(chamber):
    council = await terminated_in_cross_talk(chamber)
    before = (await council.record()).conversation
    await council.resume()
    await answer(council, "stop")
    await council.resume()
    record = await answer(council, "save")
    said = [remark.text for remark in record.conversation if remark.kind in ("answered", "note")]
    assert said == ["add historian", "Mind the cost.", "go", "continue", "stop", "save"]
    assert record.conversation[: len(before)] == before and "add historian" in await council.file("transcript.md")


async def test_a_list_meets_it_too(chamber):
    council = await terminated_in_cross_talk(chamber)
    (summary,) = await chamber.councils.list(search=council.id)  # a real server has other tests' too
    assert (summary.id, summary.status, Path(summary.log_path).exists()) == (council.id, "failed", True)


async def test_a_watcher_saves_the_log_as_it_happens(chamber):
    council = await chamber.start()
    await council.wait()
    watching = asyncio.create_task(council.result())
    await council.note("The watcher is there by now.")
    await chamber.client.get_workflow_handle(council.id).terminate()
    assert "terminated" in Path((await watching).log_path).read_text()


async def test_a_terminated_reviews_confirmed_finding_holds_in_the_next_round(chamber):
    script(chamber, reading=report(INJECTION))
    council = await start(chamber, repo := shop(chamber), unattended=False, members=["anthropic"])
    assert (await answer(council, "go")).outcome == "fail"
    await chamber.client.get_workflow_handle(council.id).terminate()
    await council.record()
    script(chamber)
    assert (await run(chamber, repo, members=["anthropic"])).outcome == "fail"


async def test_a_caller_that_starts_its_id_again_loses_no_answer(chamber):
    async def started(**changes):
        request = {"format": "perspectives", "question": "Move?", "model": "sonnet"} | changes
        return await chamber.client.start_workflow("Council", request, id=id, task_queue=chamber.settings.task_queue)

    async def refusal(**changes):
        with pytest.raises(WorkflowFailureError) as failed:
            await (await started(**changes)).result()
        return failed.value.cause.message

    id = chamber.settings.task_queue
    first, council = await started(), await chamber.councils.get(id)
    await answer(council, "go")
    await first.terminate()
    calls = len(chamber.models.calls)
    assert "other input" in await refusal(question="Stay?")
    await Month(chamber.deps.store).add(SpendingEntry("other", "p", (1, 0), 1, 1, 1))
    await chamber.restart("monthly_budget = 1")
    assert "monthly budget" in await refusal()

    await chamber.restart("")
    await started()
    await answer(council, "go")
    await council.halt()
    assert "Resume or delete" in await refusal()
    await council.resume()
    record = await answer(council, "save")
    assert (record.status, record.cost.calls, len(chamber.models.calls)) == ("concluded", calls, calls)
