"""The two ends of a change, from the words with which git's users name them."""

import re
from typing import NamedTuple

from council.domain.errors import BadInput
from council.workspace.git import INDEX, Repository

_DEFAULT_NAMES = ("main", "master", "trunk", "develop")
_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)")


class Ends(NamedTuple):
    start: str | None
    """A commit, or None before the first one."""
    end: str | None
    """A commit, `INDEX`, or None for the working tree."""
    name: str | None = None
    """Names the change's ledger, if it is not the work of the current branch."""


def is_range(word: str) -> bool:
    return bool(_RANGE.fullmatch(word) and "../" not in word) or word.endswith("^!")


def branch_ends(
    repository: Repository, base: str | None = None, *, staged: bool = False, committed: bool = False
) -> Ends:
    """From where the branch parted from `base`. With none, that is the default branch, or HEAD if `staged`."""
    head = repository.commit("HEAD")
    if committed and not head:
        raise BadInput("This repository has no commits. Leave out --committed.")
    start = head if base is None and (staged or not head) else _merge_base(repository, base, head)
    return Ends(start, INDEX if staged else head if committed else None)


def range_ends(repository: Repository, words: str) -> Ends:
    """`A..B` and `A...B` as `git diff` takes them, and `REV^!` for one commit against its first parent."""
    if words.endswith("^!"):
        end = _commit(repository, words.removesuffix("^!"))
        # The commit itself tells, since a shallow clone's oldest commit seems to have no parent.
        parent = re.search(r"\Atree \w+\nparent (\w+)", repository.ask("cat-file", "commit", end) or "")
        return Ends(parent and _commit(repository, parent[1]), end, f"commit {end[:12]}")
    found = _RANGE.fullmatch(words)
    if not found:
        raise BadInput(f"`{words}` is no range of commits. Write A..B, A...B, or REV^! for one commit.")
    first, last = found[1] or "HEAD", found[3] or "HEAD"
    start, end = _commit(repository, first), _commit(repository, last)
    if found[2] == "...":
        if not (parting := repository.ask("merge-base", start, end)):
            raise BadInput(f"`{first}` and `{last}` share no history. {_if_shallow(repository)}Write {first}..{last}.")
        start = parting
    if last == "HEAD":
        return Ends(start, end)
    return Ends(start, end, last if repository.commit(f"refs/heads/{last}") else f"commit {end[:12]}")


def named_commit(repository: Repository, name: str) -> str | None:
    """A clone made for CI has most branches on its remote only."""
    return repository.commit(name) or repository.commit(f"origin/{name}")


def _commit(repository: Repository, name: str) -> str:
    if found := named_commit(repository, name):
        return found
    raise BadInput(f"`{name[:200]}` names no commit here. {_if_shallow(repository)}Check it with `git log`.")


def _if_shallow(repository: Repository) -> str:
    remedy = "This clone is shallow: run `git fetch --unshallow` (in GitHub Actions, set `fetch-depth: 0`). "
    return remedy if repository.is_shallow else ""


def _merge_base(repository: Repository, base: str | None, head: str | None) -> str:
    if head is None:
        raise BadInput("This repository has no commits, so there is nothing for --base to name. Leave it out.")
    names = _default_branches(repository) if base is None else [base]
    tips = [tip for name in names if (tip := named_commit(repository, name))]
    # Given a branch and its remote copy, git picks the later parting, so a stale one adds nobody else's work.
    if tips and (found := repository.ask("merge-base", head, *tips)):
        return found
    unknown = "The default branch is not known" if base is None else f"`{base}` names no commit here"
    raise BadInput(
        f"{f'HEAD shares no history with `{names[0]}`' if tips else unknown}. {_if_shallow(repository)}"
        "Pass --base with a commit of this history (HEAD for uncommitted work alone)."
    )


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
