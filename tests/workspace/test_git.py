import pytest

from council.workspace.git import INDEX, GitError, Repository, normalise_origin, run_git
from repos import make_repo


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop",
        "https://me:p@ss@GitHub.com/Acme/Shop.git/",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "git://github.com/acme/shop?token=1",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(url):
    assert normalise_origin(url) == "github.com/acme/shop"


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "file:///srv/shop", "C:\\code\\shop", ""])
def test_a_folder_is_no_origin(url):
    assert normalise_origin(url) is None


def test_worktrees_are_one_project(tmp_path):
    repo = make_repo(tmp_path / "main", {"src/a.py": "a\n"})
    repo.git("worktree", "add", "-b", "feat/x", tmp_path / "other")
    main, other = Repository.find(repo.root / "src"), Repository.find(tmp_path / "other")
    assert main.project == other.project == str(repo.root / ".git")
    assert (main.root, other.main_root, main.branch, other.branch) == (repo.root, repo.root, "main", "feat/x")


def test_a_repository_with_no_commits_has_no_history(tmp_path):
    found = Repository.find(make_repo(tmp_path).root)
    assert (found.branch, found.subjects(5), found.first_commit_time(), found.commit("HEAD")) == (
        "main",
        [],
        None,
        None,
    )


def test_a_shallow_clone_on_a_detached_head_works(tmp_path):
    repo = make_repo(tmp_path / "main", {"a": "1"})
    head = repo.commit({"a": "2"}, "Second")
    repo.git("clone", "--depth=1", repo.root.as_uri(), tmp_path / "clone")
    repo.git("-C", tmp_path / "clone", "checkout", "--detach")
    found = Repository.find(tmp_path / "clone")
    assert (found.branch, found.subjects(5), found.commit("HEAD")) == (None, ["Second"], head)


def test_there_is_no_repository_outside_one_or_without_git(tmp_path, monkeypatch):
    repo = make_repo(tmp_path / "repo")
    assert Repository.find(tmp_path) is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Repository.find(repo.root) is None
    with pytest.raises(GitError, match="installed"):
        run_git(repo.root, "status")


def test_the_users_configuration_changes_no_output_and_runs_nothing(tmp_path, monkeypatch):
    repo = make_repo(tmp_path / "repo", {"é.txt": "one\n", ".gitattributes": "* diff=mine\n"})
    repo.write({"é.txt": "two\n"})
    plain = run_git(repo.root, "diff")
    command = f"touch {tmp_path}/ran"
    settings = {"color.ui": "always", "diff.noprefix": "true", "core.quotepath": "true"}
    for key, value in (
        settings | dict.fromkeys(["diff.external", "diff.mine.textconv", "core.fsmonitor"], command)
    ).items():
        repo.git("config", key, value)
    monkeypatch.setenv("GIT_DIR", str(make_repo(tmp_path / "other").root / ".git"))
    assert run_git(repo.root, "diff") == plain
    assert "+++ b/é.txt" in plain.decode()
    assert not (tmp_path / "ran").exists()


def test_a_revision_and_the_index_give_their_own_content(tmp_path):
    repo = make_repo(tmp_path, {"a b\tc": "old\n", "empty": ""})
    repo.write({"a b\tc": "staged\n"})
    repo.git("add", ".")
    found = Repository.find(repo.root)
    assert list(found.contents(found.blobs("HEAD").values())) == [b"old\n", b""]
    assert list(found.contents(found.blobs(INDEX).values())) == [b"staged\n", b""]
    with pytest.raises(GitError, match="nope"):
        found.blobs("nope")
