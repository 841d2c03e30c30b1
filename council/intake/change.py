"""Which change a review is about: one that was handed in, one of the repository, or a part of either."""

import os
import posixpath
import re
import shlex
from pathlib import Path

from council.domain.change import Change
from council.domain.errors import BadInput
from council.domain.narrowing import covers, matches, split_sign
from council.domain.request import Request
from council.hosts.registry import pull_of_project
from council.intake.workspace import Workspace
from council.render.markdown import some
from council.workspace.base_rules import base_of_saved, unwanted_files
from council.workspace.changes import git_change
from council.workspace.diffs import read_change
from council.workspace.file_kinds import is_named_as_source
from council.workspace.git import Repository
from council.workspace.revisions import Ends, branch_ends, is_range, range_ends

PAST_HOST_LIMIT = "past the code host's limit on a list: review it from a checkout"
"""Of the one entry that stands for such files. They may be anywhere, so no pattern rules it out."""


def given_change(data: bytes | str) -> Change:
    """Empty input is refused: it is what a pipe delivers when the command before it has failed."""
    change = read_change(data)
    if not (change.files or change.plan):
        raise BadInput(
            "The input holds no diff and no plan. Check the command that made it, "
            "or name the revisions, as in `council review main...HEAD`."
        )
    return change


def change_in(
    workspace: Workspace, repository: Repository | None, request: Request, given: Change | None
) -> tuple[Change, str | None, str | None]:
    """The change, the revision whose rules apply, and that whose files seats read (None: the working tree)."""
    names_revisions = workspace.base or workspace.staged or workspace.committed or workspace.revisions
    if workspace.diff is not None:
        given = given_change(workspace.diff)
    elif names_revisions:
        given = None
    if given:
        base = repository and ((given.base and repository.commit(given.base)) or base_of_saved(given, repository))
        return given, base or None, (repository and _tree_of(given, repository)) or None
    if repository is None:
        raise BadInput(f"{workspace.cwd} is in no git repository. Pass a diff or a plan as a file, or `-` to pipe one.")
    ends = _ends(workspace, repository)
    change = git_change(repository, ends=ends, is_unwanted=unwanted_files(repository, ends.start, request.paths))
    if workspace.revisions and not change.files:
        raise BadInput(
            f"`{workspace.revisions}` holds no change, so there is nothing to review. "
            "A revision stands for what has changed since; to review one commit, use --commit."
        )
    request.change = request.change or ends.name
    change.target = (workspace.revisions or workspace.base or "").partition("..")[0]
    change.is_committed = ends.end == change.head and ends.end is not None
    return change, ends.start, ends.end


def plan_warnings(change: Change, name: str) -> list[str]:
    """`name`: of the file that the change was read from."""
    if change.plan and not name and "\n" not in change.plan:
        return ["Only that text is judged, and not your changes. To point a review of those at it, use --focus."]
    if not (change.plan and is_named_as_source(name)):
        return []
    remedy = f"To review its changes: council review -- {shlex.quote(name)}"
    return [f"{name} is source code, and all of it is read as a plan. {remedy}"]


def _tree_of(change: Change, repository: Repository) -> str | None:
    """A follow-up to a review of commits reads those commits again."""
    return repository.commit(change.head) if change.is_committed and change.head else None


def _ends(workspace: Workspace, repository: Repository) -> Ends:
    words = workspace.revisions
    is_whole = is_range(words or "")
    if (words and workspace.base) or (workspace.staged and (workspace.committed or is_whole)):
        raise BadInput("These options each name a change, and a review reads one. Pass one of them.")
    if words and is_whole:
        return range_ends(repository, words)
    return branch_ends(repository, words or workspace.base, staged=workspace.staged, committed=workspace.committed)


def paths_from_root(names: list[str], cwd: Path, repository: Repository) -> list[str]:
    root, found = repository.root.resolve(), []
    for name in names:
        if not (path := (cwd / Path(name).expanduser()).resolve()).is_relative_to(root):
            raise BadInput(f"{name} is outside the repository {repository.root}. Name a path inside it, or use -f.")
        found.append(path.relative_to(root).as_posix())
    return found


def patterns_from_root(patterns: list[str], cwd: Path, repository: Repository | None) -> list[str]:
    """As in git, they start at the working folder, or after `:/` at the root. They need not exist any more."""
    if repository is None:
        return patterns
    found = []
    for sign, pattern in map(split_sign, patterns):
        whole = repository.root / pattern[2:] if pattern.startswith(":/") else cwd.resolve() / pattern
        # The last part may be a link, which is itself the file that changed.
        path = posixpath.normpath(os.path.relpath(whole.parent.resolve() / whole.name, repository.root))
        if path.split("/")[0] == "..":
            raise BadInput(f"{pattern} is outside the repository {repository.root}. Name a path inside it.")
        found.append(sign + path)
    return found


def narrow(change: Change, patterns: list[str]) -> list[str]:
    """Keeps the files that the patterns cover. Returns a warning if some pattern fits none."""
    if change.kind == "plan":
        raise BadInput("Paths narrow a diff, and this text is a plan. Leave them out, or use --focus.")
    kept = [f for f in change.files if f.reason == PAST_HOST_LIMIT or any(covers(patterns, name) for name in f.names)]
    if not kept:
        changed = some([file.path for file in change.files], 5)
        rest = f"The change is to {changed}. Name one of them." if changed else "Nothing has changed."
        raise BadInput(f"No changed file matches {some(patterns)}. {rest}")
    change.whole, change.files, change.narrowed = change.sent_digest, kept, patterns
    names = [name for file in kept for name in file.names]
    idle = [each for each in patterns if not split_sign(each)[0] and not any(matches(each, name) for name in names)]
    return [f"No changed file matches {some(idle)}."] if idle else []


def pull_request_url(named: str, workspace: Workspace | None) -> str:
    """A number stands for that pull request of the origin."""
    if not (number := re.fullmatch(r"#?([0-9]{1,9})", named)):
        return named
    repository = Repository.find(workspace.cwd) if workspace else None
    origin = repository and repository.origin
    if not origin:
        raise BadInput(f"There is no `origin` remote here whose pull request {number[1]} could be meant. Give its URL.")
    if not (pull := pull_of_project(origin, int(number[1]))):
        raise BadInput(f"The origin, {origin}, is on no host whose API is configured. See docs/trackers.md.")
    return pull.url
