"""What the base revision excuses from a review. Only the base counts, so that a change cannot excuse itself."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from council.domain.change import Change, ChangedFile
from council.domain.names import DISMISSED_FILE
from council.domain.narrowing import covers
from council.domain.unread import EXCLUDED, is_unread
from council.storage.text import decode
from council.workspace.attributes import ATTRIBUTES_FILE
from council.workspace.diffs import MOVED_OUT_OF_SIGHT, SUBMODULE, with_moves
from council.workspace.git import Repository
from council.workspace.outline import folders_of
from council.workspace.project_settings import SETTINGS_FILE, project_settings
from council.workspace.screen import Screen
from council.workspace.secrets import mask_withheld_hunks
from council.workspace.trees import Revision

PERHAPS_EXCLUDED = "perhaps excluded by .council.toml: make the diff with git, at the repository's root"
_MOST_STEPS_BACK, _DEEPEST = 50, 40
# Other lines, such as a bracket, recur in any version of these files.
_DISMISSAL, _PATTERN = re.compile(r"^\s*id\s*="), re.compile("[\"'=]|linguist-")


def excuse(change: Change, screen: Screen, *, by_base: bool = True) -> None:
    """Takes out what `screen` withholds or marks. Without `by_base`, its rules came with the change itself."""
    change.plan = change.plan and mask_withheld_hunks(change.plan, withholds=screen.withholds)
    moves: dict[str, list[str]] = defaultdict(list)
    for file in change.files:
        moves[file.old_path or file.path].append(file.path)
    edited = with_moves({file.path for file in change.files if file.hunks or is_unread(file)}, moves)
    for file in change.files:
        if file.state == "withheld" or not (file.state == "sent" or is_unread(file)):
            continue
        inside = "/*" if file.reason == SUBMODULE else ""  # a rule for all of its files is a rule for a submodule
        held = [screen.withholds(name + inside) for name in file.names]
        marks = [
            None if _holds_rules(name) else screen.marks(name) or screen.marks(name + inside) for name in file.names
        ]
        if reason := next(filter(None, held), None):
            if not all(held) and file.path in edited:
                reason = MOVED_OUT_OF_SIGHT
            elif reason == EXCLUDED and not by_base:
                reason = "excluded by the change itself"
            file.leave_out("withheld", reason)
        elif by_base and marks[0] and all(marks):
            file.leave_out("skipped", marks[0])


def withhold_lookalikes(change: Change, screen: Screen, paths: Collection[str]) -> None:
    """A saved diff's paths may start above or below the root of the repository, whose files are `paths`."""
    folders = {folder for path in paths for folder in folders_of(path)[1:]}
    ends_of_excluded = {end for path in paths if screen.withholds(path) == EXCLUDED for end in _endings(path)}
    for file in change.sent:
        names = [name for name in [*file.names, *file.header_names] if folders_of(name)[-1] not in folders]
        is_from_the_root = not file.header_names and all(f"{name.partition('/')[0]}/" in folders for name in names)
        ends = () if is_from_the_root else (end for name in names for end in _endings(name, paths))
        before = file.old_path or file.path
        starts_below = file.kind != "added" and before not in paths and before in ends_of_excluded
        if starts_below or EXCLUDED in map(screen.withholds, ends):
            file.leave_out("withheld", PERHAPS_EXCLUDED)


def _endings(path: str, known: Collection[str] = ()) -> Iterator[str]:
    """The path with ever fewer folders before it, until it is a `known` one."""
    parts = path.lstrip("/").split("/")[-_DEEPEST:]
    for at in range(len(parts)):
        yield (end := "/".join(parts[at:]))
        if end in known:
            break


def unwanted_files(
    repository: Repository | None, revision: str | None, narrowed: Sequence[str] = ()
) -> Callable[[str], bool]:
    """Tells, before a diff is read, which of its files nobody will read."""

    @cache
    def base() -> Revision | None:
        return Revision(repository, revision) if repository and revision and repository.commit(revision) else None

    return unwanted_by(lambda path: tree.read(path) if (tree := base()) else None, narrowed)


def unwanted_by(read: Callable[[str], bytes | None], narrowed: Sequence[str]) -> Callable[[str], bool]:
    """`read` gives a file of the base revision."""

    @cache
    def screen() -> Screen:
        return Screen(exclude=project_settings(read).exclude, read=read)

    def is_unwanted(path: str) -> bool:
        if _holds_rules(path):
            return False
        is_chosen = covers(narrowed, path) or any(each.startswith(f"{path}/") for each in narrowed)  # in a submodule
        return not is_chosen or bool(screen().withholds(path) or screen().marks(path))

    return is_unwanted


def base_of_saved(change: Change, repository: Repository) -> str | None:
    """A saved diff names no base, and may be committed already. This is the last commit without its edits to rules."""
    edited = [file for file in change.files if _holds_rules(file.path)]
    commit = repository.commit("HEAD")
    for _ in range(_MOST_STEPS_BACK):
        if commit is None or not edited:
            return commit
        tree = Revision(repository, commit)
        present = [file.path for file in edited if _is_in(file, decode(tree.read(file.path) or b"") or "")]
        if not present:
            return commit
        last_edit = repository.ask("log", "-1", "--first-parent", "--format=%H", commit, "--", *present)
        commit = last_edit and repository.commit(f"{last_edit}^")
    return None


def _is_in(file: ChangedFile, text: str) -> bool:
    """Whether the text has any of the file's edits."""
    telling = _DISMISSAL if file.path == DISMISSED_FILE else _PATTERN
    lines = [(line.side, line.text.strip()) for line in file.lines() if telling.search(line.text)]
    old, new = ({row for side, row in lines if side != other} for other in ("added", "removed"))
    rows = {row.strip() for row in text.split("\n")}
    return bool((new - old) & rows or (text and old - new - rows))


def _holds_rules(path: str) -> bool:
    return path in (SETTINGS_FILE, DISMISSED_FILE) or path.rpartition("/")[2] == ATTRIBUTES_FILE
