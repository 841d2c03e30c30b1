import pytest

from council.client import Workspace
from council.domain.errors import Conflict
from council.domain.findings import DismissalNote, Finding
from council.findings.dismissals import DismissalEntry
from council.findings.shared_dismissals import share, shared_dismissals, unshare
from reviewing import INJECTION, OTHER_FAULT, report, run, script, shop, states, verdict

pytestmark = pytest.mark.in_memory
ONE = {"members": ["anthropic"]}


async def failing(chamber):
    script(chamber, reading=report(INJECTION))
    record = await run(chamber, repo := shop(chamber), **ONE)
    return repo, await chamber.councils.get(record.id), record.findings[0].id


async def test_dismissals_add_up_change_the_outcome_at_once_and_can_be_undone(chamber):
    repo, council, id = await failing(chamber)
    await council.dismiss(id, "Checked upstream.", by="author")
    finding = await council.dismiss(id, "Only constants reach it.", by="lead")
    assert {(each.by, each.why) for each in finding.dismissals if each.at} == {
        ("author", "Checked upstream."),
        ("lead", "Only constants reach it."),
    }
    standing = await council.standing()
    assert (standing.outcome, standing.minutes.reasons, (await council.record()).outcome) == ("pass", [], "fail")

    script(chamber)
    assert states(await run(chamber, repo, **ONE)) == ["dismissed"]
    assert (await council.undismiss(id, by="lead")).state == "confirmed"
    assert (await council.standing()).findings == (await council.record()).findings
    assert (await run(chamber, repo, **ONE)).outcome == "fail"
    with pytest.raises(Conflict, match="nothing to undo"):
        await council.undismiss(id)


async def test_a_dismissal_for_one_change_covers_no_other_and_cannot_undo_the_projects(chamber):
    repo, council, id = await failing(chamber)
    await council.dismiss(id, this_change=True)
    assert [(await run(chamber, repo, change=name, **ONE)).outcome for name in (None, "other")] == ["pass", "fail"]
    await council.dismiss(id, "For good.")
    assert [each.why for each in (await council.undismiss(id, this_change=True)).dismissals] == ["For good."]
    with pytest.raises(Conflict, match="whole project"):
        await council.undismiss(id, this_change=True)


async def test_a_refuted_finding_can_be_dismissed_for_when_it_returns(chamber):
    script(chamber, reading=report(INJECTION), refutation=verdict("refuted"))
    first = await run(chamber, repo := shop(chamber), **ONE)
    assert (await (await chamber.councils.get(first.id)).dismiss(first.findings[0].id)).state == "dismissed"
    script(chamber, reading=report(INJECTION))
    assert states(await run(chamber, repo, **ONE)) == ["dismissed"]


async def test_a_request_that_is_delivered_again_changes_nothing(chamber):
    _, council, id = await failing(chamber)
    await council.dismiss(id, key="comment 1")
    await council.undismiss(id, key="comment 2")
    assert (await council.dismiss(id, key="comment 1")).state == "confirmed"
    await council.dismiss(id, key="comment 3")
    assert (await council.undismiss(id, key="comment 2")).state == "dismissed"


async def test_a_dismissal_does_not_cover_another_changes_fault_that_has_the_same_id(chamber):
    repo, council, id = await failing(chamber)
    script(chamber, reading=report(OTHER_FAULT))
    slow = await run(chamber, repo, change="other", **ONE)
    await (await chamber.councils.get(slow.id)).dismiss(id)
    script(chamber)
    assert [(await council.standing()).outcome, (await run(chamber, repo, **ONE)).outcome] == ["fail", "fail"]


async def test_a_dismissal_of_the_first_version_holds_and_can_be_undone(chamber):
    repo, council, id = await failing(chamber)
    record = await council.record()
    old = Finding(**INJECTION, id=id, state="dismissed", reason="Long ago.")
    await chamber.deps.store.project(record.project).put(f"dismissed/{id}.json", old)
    assert (await run(chamber, repo, **ONE)).findings[0].reason == "Long ago."
    await council.undismiss(id)
    assert (await run(chamber, repo, **ONE)).outcome == "fail"


async def test_undoing_a_shared_dismissal_takes_it_out_of_the_file(chamber):
    repo, council, id = await failing(chamber)
    await council.dismiss(id, by="lead", share_in=Workspace(cwd=repo.root))
    assert 'by = "lead"' in (repo.root / ".council/dismissed.toml").read_text()
    await council.undismiss(id, share_in=Workspace(cwd=repo.root))
    assert shared_dismissals((repo.root / ".council/dismissed.toml").read_bytes()) == []


def test_any_text_survives_the_shared_file_and_the_rest_of_it_stays_as_written(tmp_path):
    finding = Finding(id="F-1", title='"\\\n\t数据😀', priority="P1", path="a b", quote="'''\x1b", why="", removed=True)
    entry = DismissalEntry(dismissal=DismissalNote(id="1"), places=[finding])
    share(tmp_path, entry)
    (read,) = shared_dismissals((file := share(tmp_path, entry)).read_bytes())
    assert read.places == [finding]
    file.write_bytes(file.read_bytes() + (by_hand := b'# Ours\r\n[[dismissed]]\r\nid = "F-2"\r\n'))
    assert (unshare(tmp_path, ["F-1"]), file.read_bytes()) == (True, by_hand)
