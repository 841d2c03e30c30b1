import asyncio

import psutil
import pytest

from council.hosts.beads.tracker import Beads
from council.hosts.errors import HostError
from council.hosts.tracker import TrackerItem
from fake_beads import FakeBeads

ITEM = TrackerItem(key="0123456789abcdef", title="--help\nme", body="--force 价格", type="bug", priority=1)


@pytest.fixture
def bd(tmp_path, monkeypatch):
    fake = FakeBeads(tmp_path, tmp_path / "bin")
    monkeypatch.setenv("PATH", fake.path)
    return fake


@pytest.fixture
def beads(bd, tmp_path):
    return Beads(tmp_path)


@pytest.mark.parametrize("envelope", [False, True])
async def test_an_item_is_filed_once_even_after_it_is_closed(bd, beads, envelope):
    bd.set(envelope=envelope)
    assert await asyncio.gather(beads.file(ITEM), beads.file(ITEM)) == ["shop-a1", "shop-a1"]
    bd.set(issues=[bd.issues[0] | {"status": "closed"}])
    assert await beads.file(ITEM) == "shop-a1"
    assert await beads.file(TrackerItem(key="f" * 16, other_keys=[ITEM.key], title="Another place of it")) == "shop-a1"
    [issue] = bd.issues
    assert [issue[k] for k in ("title", "description", "issue_type", "priority")] == ["--help me", ITEM.body, "bug", 1]


async def test_a_bd_that_hangs_after_creating_is_killed_and_the_item_is_not_filed_again(bd, beads, tmp_path):
    bd.set(hang_after="create")
    filing = asyncio.create_task(beads.file(ITEM))
    while not bd.issues:
        await asyncio.sleep(0.01)
    filing.cancel()
    await asyncio.wait([filing])
    assert not psutil.pid_exists(bd.state["calls"][-1]["pid"])
    assert (await beads.file(ITEM), len(bd.issues)) == ("shop-a1", 1)
    bd.set(hang_after="list")
    with pytest.raises(HostError, match="took over") as raised:
        await Beads(tmp_path, timeout=0.1).file(ITEM)
    assert raised.value.retry


async def test_a_comment_is_made_once_for_each_key(bd, beads):
    bead = bd.add("Cache")
    for key in ("one", "one", "two"):
        await beads.comment(bead, key, "--decided")
    assert [comment["text"].split()[0] for comment in bd.issues[0]["comments"]] == ["--decided"] * 2
    with pytest.raises(HostError, match="not the id"):
        await beads.comment("--all", "one", "text")


@pytest.mark.parametrize("envelope", [False, True])
async def test_recall_gives_named_items_then_memories_then_ready_items(bd, beads, envelope):
    bd.add("Other work")
    bd.add("Cache", description="Long. " * 5000)
    bd.set(memories={"tests": "Use real servers"}, envelope=envelope)
    recalled = await beads.recall("Is a read-through cache right for shop-a2, or shop-a, or shop-z9?")
    assert recalled.named == ["shop-a2"]
    named, memories, ready = (source.text for source in recalled.sources)
    assert named.startswith("Cache (open)") and named.endswith("left out.]") and len(named) == 6000
    assert (memories, ready) == ("tests: Use real servers", "shop-a1 P2 Other work")
    assert (await beads.recall("A well-known question")).named == []


async def test_bd_gets_its_own_settings_and_no_keys(bd, beads, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "MY_GATEWAY", "GITHUB_TOKEN", "BEADS_DIR"):
        monkeypatch.setenv(name, "x")
    await beads.file(ITEM)
    assert {"ANTHROPIC_API_KEY", "MY_GATEWAY", "GITHUB_TOKEN", "BEADS_DIR"} & set(
        bd.state["calls"][0]["variables"]
    ) == {"BEADS_DIR"}


@pytest.mark.parametrize(("words", "retry"), [("database is locked", True), ("schema is corrupt", False)])
async def test_a_failed_lookup_files_nothing_and_says_whether_to_retry(bd, beads, words, retry):
    bd.set(fail={"list": words})
    with pytest.raises(HostError, match=words) as raised:
        await beads.file(ITEM)
    assert (raised.value.retry, bd.issues) == (retry, [])


async def test_a_missing_bd_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HostError, match="beads is installed"):
        await Beads(tmp_path).recall("")
