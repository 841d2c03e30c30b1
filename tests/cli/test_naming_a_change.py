"""The ways to tell `council review` what to read."""

import pytest

from council.domain import limits
from fake_github import FakeGitHub
from repos import make_repo
from reviewing import calls_of, script
from standin.calls import KEY


@pytest.fixture
def repo(tmp_path):
    """On a branch of two commits with uncommitted work, while main has moved on."""
    base = {"src/app.py": "one\n", "src/gone.py": "bye\n", ".council.toml": 'exclude = ["data/"]\n'}
    repo = make_repo(tmp_path / "shop", base, origin="git@github.com:acme/shop.git")
    repo.git("branch", "work")
    repo.commit({"theirs.py": "t\n"})
    repo.git("switch", "work")
    repo.commit({"src/app.py": "two\n", "src/gone.py": None})
    repo.commit({"docs/a b.md": "d\n"})
    repo.write({"loose.py": "l\n"})
    return repo


@pytest.fixture
def review(offline, repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.chdir(repo.root)
    return lambda *words, **more: offline("review", "--dry-run", "--json", *words, **more)


def paths(ran):
    assert ran.code == 0, ran.err
    return {file["path"] for file in ran.json["files"]}


def card(ran):
    return " ".join(ran.json["card"]["text"].split())


FIRST, SECOND = {"src/app.py", "src/gone.py"}, {"docs/a b.md"}


async def test_a_change_is_named_as_for_git(review):
    for words, expected in {
        "": FIRST | SECOND | {"loose.py"},
        "HEAD": {"loose.py"},
        "HEAD~": SECOND | {"loose.py"},
        "HEAD~ --committed": SECOND,
        "--committed": FIRST | SECOND,
        "main...work": FIRST | SECOND,
        "main..": FIRST | SECOND | {"theirs.py"},
        "work...main": {"theirs.py"},
        "--commit HEAD~": FIRST,
        "--commit HEAD~2": FIRST | {".council.toml"},
        "-- src": FIRST,
        "-- src/gone.py loose.py": {"src/gone.py", "loose.py"},
        "main...HEAD -- *.md": SECOND,
        "-- :!src": SECOND | {"loose.py"},
    }.items():
        assert paths(await review(*words.split())) == expected, words


async def test_paths_start_at_the_working_folder_and_the_card_says_so(review, repo, monkeypatch):
    monkeypatch.chdir(repo.root / "src")
    ran = await review("--", "app.py", ":/docs", "typo.py")
    assert (paths(ran), ran.json["narrowed"]) == ({"src/app.py"} | SECOND, ["src/app.py", "docs", "src/typo.py"])
    assert "Narrowed to src/app.py" in card(ran) and "No changed file matches src/typo.py" in card(ran)


async def test_a_path_reaches_into_a_submodule(review, repo):
    inner = make_repo(repo.root / "lib", {"a.py": "a\n", "b.py": "b\n"})
    repo.commit()
    inner.write({"a.py": "A\n", "b.py": "B\n"})
    assert paths(await review("HEAD", "--", "lib/a.py")) == {"lib/a.py"}


async def test_what_names_no_change_is_refused_with_the_remedy(review, repo):
    for words, remedy in {
        ("--", "theirs.py"): "No changed file matches",
        ("--", "../elsewhere"): "outside the repository",
        ("HEAD..HEAD",): "--commit",
        ("main..nowhere",): "`nowhere` names no commit",
        ("nowhere",): "no such file or revision",
        ("src",): "council review -- src",
        ("main..work", "--staged"): "one change",
        ("HEAD", "--base", "main"): "one change",
        ("--staged", "--committed"): "one change",
        ("Is the retry logic safe?",): "--focus",
        ("What could go wrong with the retry logic",): "--focus",
        ("check the error handling in app.py",): "--focus",
        ("Please review my changes. Security matters most.",): "--focus",
        ("重试逻辑安全吗\uff1f",): "--focus",
    }.items():
        ran = await review(*words)
        assert (ran.code, remedy in ran.json["error"]) == (2, True), (words, ran.out)
    for command in ("diff HEAD", "diff main --stat", "diff main --name-status", "diff main --name-only -- src", "log"):
        assert (await review("-", stdin=repo.git(*command.split()).encode())).code == 2, command
    assert "bad revision" in (await review("-", stdin=b"fatal: bad revision 'origin/main'\n")).json["error"]


async def test_a_word_that_names_a_file_keeps_its_meaning_and_a_typed_plan_is_a_plan(review, repo):
    repo.write({"main": "Add a cache.\n", "old.patch": repo.git("show")})
    assert "reviewed as a plan" in card(await review("main"))
    assert "council review -- src/app.py" in card(await review("src/app.py"))
    assert paths(await review("--", "old.patch")) == SECOND
    for plan in ("We will shard by tenant id. Is that safe?", "Check the cache first, then read the database."):
        assert "reviewed as a plan" in card(await review(plan))
    assert "--focus" in card(await review("security of the login flow"))


async def test_a_number_is_a_pull_request_of_the_origin(review, repo, monkeypatch):
    with FakeGitHub(repo.root) as github:
        for name, value in github.environment.items():
            monkeypatch.setenv(name, value)
        github.open_pull("work")
        assert paths(await review("--pr", "1")) == FIRST | SECOND
        assert paths(await review("--pr", "1", "--", "docs")) == SECOND
    repo.git("remote", "remove", "origin")
    assert "Give its URL" in (await review("--pr", "1")).json["error"]


async def test_excluded_and_unchosen_files_do_not_count_towards_the_limit(review, repo, monkeypatch):
    monkeypatch.setattr(limits, "DIFF", 5000)
    repo.commit({"data/rows.txt": "-- row\n++ row\n" * 2000})
    piped = repo.git("diff", "main...").encode()
    for ran in (await review(), await review("-", stdin=piped)):
        states = {file["path"]: file["state"] for file in ran.json["files"]}
        assert (states["data/rows.txt"], states["src/app.py"]) == ("withheld", "sent")
    repo.write({"big.py": "row\n" * 2000})
    assert "over the limit" in (await review()).json["error"]
    assert paths(await review("--", "src")) == FIRST


@pytest.mark.in_memory
async def test_seats_read_the_named_commit_with_the_focus_and_quiet_shows_no_progress(
    council, chamber, repo, monkeypatch
):
    script(chamber)
    monkeypatch.chdir(repo.root)
    ran = await council("review", "--commit", "HEAD~", "--focus", "lost updates", "-y", "-q", "--json", "--", "src")
    assert (ran.json["outcome"], ran.json["narrowed"], ran.json["change"][:7]) == ("pass", ["src"], "commit ")
    prompt = calls_of(chamber, "reading")[0].prompt
    assert "Look above all for: lost updates" in prompt and "loose.py" not in prompt
    assert "pass for src only" in ran.err and len(ran.err.splitlines()) <= 6


@pytest.mark.in_memory
async def test_an_audits_id_is_of_its_code_and_last_is_the_last_audit(council, chamber, repo, monkeypatch):
    script(chamber)
    monkeypatch.chdir(repo.root)
    audit = ("audit", "src", "--seats", "security", "-y", "--json")
    assert "no audit" in (await council(*audit, "--continue", "last")).json["error"]
    assert (await council(*audit, "--id", "nightly-audit")).code == 0
    repo.write({"notes.md": "Outside the audit.\n"})
    assert "joins it" in (await council(*audit, "--id", "nightly-audit")).err
    repo.write({"src/app.py": "three\n"})
    assert "other input" in (await council(*audit, "--id", "nightly-audit")).json["error"]
    assert (await council("review", "-y")).code == 0
    assert (await council(*audit, "--continue", "last")).json["outcome"] == "pass"
