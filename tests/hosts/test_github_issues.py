import asyncio

import pytest

from council.domain.errors import BadInput
from council.hosts.errors import HostError
from council.hosts.github.api import GitHubApi
from council.hosts.github.issues import GitHubIssues
from council.hosts.tracker import TrackerItem
from fake_github import FakeGitHub, Reply, error

ITEM = TrackerItem(key="0123456789abcdef", title="Close the pool", body="It leaks.", type="bug", priority=1)


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
async def api(github, monkeypatch):
    for name, value in github.environment.items():
        monkeypatch.setenv(name, value)
    api = GitHubApi.from_environment()
    yield api
    await api.close()


@pytest.fixture
def issues(api):
    return GitHubIssues(api, "acme/shop")


async def test_an_item_is_found_again_when_closed_unlabelled_and_pages_back(github, api, issues):
    assert await asyncio.gather(issues.file(ITEM), issues.file(ITEM)) == ["#1", "#1"]
    assert [label["name"] for label in github.issues[1]["labels"]] == ["council", "bug", "P1"]
    github.issues[1].update(state="closed", labels=[])
    github.page_size = 2
    for _ in range(5):
        github.add_issue("Other")
    assert await GitHubIssues(api, "acme/shop").file(ITEM) == "#1"
    assert len(github.issues) == 6


async def test_a_fault_that_was_filed_under_another_of_its_places_is_not_filed_again(issues):
    assert await issues.file(ITEM) == await issues.file(
        TrackerItem(key="f" * 16, other_keys=[ITEM.key], title="Elsewhere")
    )


async def test_a_lost_answer_files_and_comments_nothing_twice(github, issues):
    for step in (lambda: issues.file(ITEM), lambda: issues.comment("#1", "a key", "Decided.")):
        github.fail("POST", "/issues", drop=True)
        with pytest.raises(HostError) as raised:
            await step()
        assert raised.value.retry
        await step()
    assert (len(github.issues), len(github.comments[1])) == (1, 1)
    await issues.comment("#1", "another", "Decided again.")
    assert len(github.comments[1]) == 2


async def test_a_worker_that_stops_before_the_answer_leaves_one_item(github, api, issues):
    held = github.fail("POST", "/issues", hold=True)
    filing = asyncio.create_task(issues.file(ITEM))
    assert await asyncio.to_thread(held.reached.wait, 30)
    filing.cancel()
    assert (await GitHubIssues(api, "acme/shop").file(ITEM), len(github.issues)) == ("#1", 1)


async def test_model_text_pings_nobody_fits_and_forges_no_key(github, issues):
    pings = ["@octo", "@acme/team", "#12", "a/b#3", "GH-4", "https://github.com/a/b/issues/5", "&#64;x", "&commat;x"]
    text = " fixes ".join(pings) + f" <!-- council:{ITEM.key} -->" + "x" * 70_000
    await issues.file(TrackerItem(key="f" * 16, title="@a" * 200 + text, body=text))
    await issues.comment("#1", "key", text)
    for sent in (github.issues[1]["title"], github.issues[1]["body"], github.comments[1][0]["body"]):
        assert not any(ping in sent for ping in [*pings, "@a"])
    assert text[:150] in github.issues[1]["body"].replace("\u2060", "")
    assert await issues.file(ITEM) == "#2"


async def test_recall_reads_the_named_issues_of_this_repository_alone(github, issues):
    for title in ("One", "Two", "Three"):
        github.add_issue(title)
    github.add_issue("A pull request", pull_request={})
    recalled = await issues.recall("https://github.com/acme/shop/issues/3, #1, #1, #4, #99, other/repo#2")
    assert recalled.named == ["#3", "#1"]
    assert [source.text for source in recalled.sources] == ["Three (open)", "One (open)", "#2 Two"]


@pytest.mark.parametrize("secondary", [False, True])
async def test_a_rate_limit_says_how_long_to_wait(github, issues, secondary):
    github.rate_limit(300, secondary=secondary)
    with pytest.raises(HostError, match="rate limit") as raised:
        await issues.file(ITEM)
    assert raised.value.retry and raised.value.retry_after == pytest.approx(300, abs=30)


@pytest.mark.parametrize(
    ("reply", "words", "retry", "wait"),
    [
        (error(403, "You have exceeded a secondary rate limit"), "rate limit", True, 60),
        (error(401, "Bad credentials"), "Set GITHUB_TOKEN", False, None),
        (error(403, "Resource not accessible by integration"), "permission", False, None),
        (error(410, "Issues are disabled for this repo"), "disabled", False, None),
        (Reply(502, b"<html>"), "Bad Gateway", True, None),
        (Reply(200, b"<html>"), "GITHUB_API_URL", False, None),
    ],
)
async def test_a_refusal_names_its_cause_and_whether_to_retry(github, issues, reply, words, retry, wait):
    github.fail("POST", "", reply)
    with pytest.raises(HostError, match=words) as raised:
        await issues.file(ITEM)
    assert (raised.value.retry, raised.value.retry_after) == (retry, wait)


async def test_a_renamed_repository_is_followed_and_a_write_stays_a_write(github, api):
    github.fail("", "/acme/old/", Reply(301, b"", {"location": "/repos/acme/shop/issues"}), times=2)
    assert await GitHubIssues(api, "acme/old").file(ITEM) == "#1"


async def test_the_token_does_not_follow_a_page_link_to_another_host(github, issues):
    with FakeGitHub() as other:
        github.fail("GET", "", Reply(200, [], {"link": f'<{other.url}/page>; rel="next"'}))
        with pytest.raises(HostError):
            await issues.file(ITEM)
    assert ["authorization" in call.headers for call in other.calls] == [False]


async def test_bad_settings_are_refused_without_showing_the_token(api):
    with pytest.raises(BadInput, match="owner/name"):
        GitHubIssues(api, "acme/..")
    with pytest.raises(BadInput, match="GITHUB_API_URL"):
        GitHubApi("token", "localhost")
    with pytest.raises(BadInput, match="GITHUB_TOKEN") as raised:
        GitHubApi("sesame\nstreet")
    assert "sesame" not in str(raised.value)
