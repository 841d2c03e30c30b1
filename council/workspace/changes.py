"""The change in a working tree, read without writing to the repository."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from council.domain.change import Change, ChangedFile
from council.domain.errors import BadInput
from council.workspace.diffs import BINARY, read_change
from council.workspace.git import Repository, run_git, split_names
from council.workspace.screen import printable
from council.workspace.secrets import mask

_DEFAULT_NAMES = ("main", "master", "trunk", "develop")
_DIFF = ("diff", "--find-renames", "--unified=3", "--indent-heuristic", "--ignore-submodules=dirty")
_MOST_SUBJECTS = 100


def git_change(repository: Repository, *, base: str | None = None, staged: bool = False) -> Change:
    """The working tree with its untracked files, or the index if `staged`, against where it parted from `base`.

    With no `base`, that is the default branch, or the last commit if `staged`.
    """
    root, head = repository.root, repository.commit("HEAD")
    start = head if base is None and (staged or not head) else _merge_base(repository, base, head)
    compared = [*(["--cached"] if staged else []), start or _empty(root, "tree"), "--"]
    if staged and run_git(root, "ls-files", "--unmerged"):
        raise BadInput("A merge has unresolved conflicts. Resolve and stage them, or review without --staged.")
    untracked = [] if staged else split_names(run_git(root, "ls-files", "-z", "--others", "--exclude-standard"))
    with TemporaryDirectory() as folder:
        env = _scratch_index(root, Path(folder), [name for name in untracked if not name.endswith("/")])
        change = read_change(run_git(root, *_DIFF, *compared, env=env))
        # `-diff` in .gitattributes makes git call a text file binary, which would keep it from review.
        hidden = [file for file in change.files if file.reason == BINARY and _is_text(root / file.path)]
        texts: dict[str, ChangedFile] = {}
        for at in range(0, len(hidden), 200):
            paths = [path for file in hidden[at : at + 200] for path in (file.path, file.old_path) if path]
            again = read_change(run_git(root, *_DIFF, "--text", *compared, *paths, env=env))
            texts |= {file.path: file for file in again.files}
    change.files = [texts.get(file.path, file) for file in change.files]
    change.files += [
        ChangedFile(path=printable(name), kind="added", state="skipped", reason="a git repository of its own")
        for name in untracked
        if name.endswith("/")
    ]
    change.base, change.head = start, head
    if start != head:
        log = run_git(root, "log", "--reverse", f"-{_MOST_SUBJECTS}", "--format=%s", f"{start}..{head}", "--")
        change.subjects = mask(log.decode(errors="replace")).splitlines()
    return change


def _merge_base(repository: Repository, base: str | None, head: str | None) -> str:
    if head is None:
        raise BadInput("This repository has no commits, so there is nothing for --base to name. Leave it out.")
    shallow = repository.ask("rev-parse", "--is-shallow-repository") == "true"
    remedy = "This clone is shallow: run `git fetch --unshallow` (in GitHub Actions, set `fetch-depth: 0`), or pass"
    remedy = f"{remedy if shallow else 'Pass'} --base with a commit of this history (HEAD for uncommitted work alone)."
    names = _default_branches(repository) if base is None else [base]
    tips = [tip for name in names if (tip := repository.commit(name) or repository.commit(f"origin/{name}"))]
    if not tips:
        problem = "The default branch is not known" if base is None else f"`{base}` names no commit here"
        raise BadInput(f"{problem}. {remedy}")
    # Given a branch and its remote copy, git picks the later parting, so a stale one adds nobody else's work.
    found = repository.ask("merge-base", head, *tips)
    if found is None:
        raise BadInput(f"HEAD shares no history with `{names[0]}`. {remedy}")
    return found


def _default_branches(repository: Repository) -> list[str]:
    """The default branch, here and on the remotes. On that branch itself, unpushed commits are the change."""
    remotes = sorted((repository.ask("remote") or "").split(), key=lambda remote: remote != "origin")
    known = set((repository.ask("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or "").split())
    pointers = (repository.ask("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD") for remote in remotes)
    declared = [pointer.split("/", 3)[-1] for pointer in pointers if pointer]
    only = [repository.branch] if known == {f"refs/heads/{repository.branch}"} else []
    for name in (*declared, *_DEFAULT_NAMES, repository.ask("config", "init.defaultBranch"), *only):
        copies = [ref for remote in remotes if (ref := f"refs/remotes/{remote}/{name}") in known]
        local = [ref for ref in [f"refs/heads/{name}"] if ref in known]
        if copies or local:
            return copies if copies and name == repository.branch else copies + local
    return []


def _scratch_index(root: Path, folder: Path, untracked: list[str]) -> dict[str, str]:
    """The environment in which git uses a copy of the index, which it may refresh as it likes."""
    index = root / os.fsdecode(run_git(root, "rev-parse", "--git-path", "index")).removesuffix("\n")
    if index.exists():
        shutil.copy2(index, folder / "index")  # git compares the index's own time with those of the files
    env = {"GIT_INDEX_FILE": str(folder / "index"), "GIT_LITERAL_PATHSPECS": "1"}
    if untracked:
        # An entry with no recorded times makes git read the file, and unlike `git add` stores no object.
        blob = _empty(root, "blob")
        entries = os.fsencode("".join(f"100644 {blob}\t{name}\0" for name in untracked))
        run_git(root, "-c", "core.splitIndex=false", "update-index", "-z", "--index-info", stdin=entries, env=env)
    return env


def _empty(root: Path, kind: str) -> str:
    return run_git(root, "hash-object", "-t", kind, "--stdin").decode().strip()


def _is_text(path: Path) -> bool:
    """By git's own rule: no zero byte near the start."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return 0 not in file.read(8000)
