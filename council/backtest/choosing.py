"""Chooses a backtest's cases, from the history or from a list."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from council.backtest.case_lists import FORMS, ListedCase
from council.domain.backtest import PastCommit
from council.domain.errors import BadInput
from council.render.markdown import some
from council.workspace.git import Repository
from council.workspace.history import MOST_FIXES, CommitHistory
from council.workspace.secrets import mask

MOST_CASES = 400
"""A case adds about 25 events to the parent's history, and may be started three times. Temporal allows 51,200."""
DEFAULT_REGRESSIONS, DEFAULT_LINES = 10, 1500


@dataclass
class Wanted:
    folders: Sequence[Path] = field(default_factory=lambda: [Path.cwd()])
    listed: Sequence[ListedCase] | None = None
    regressions: int | None = None
    clean: int | None = None
    """None: as many as there are regressions."""
    most_lines: int = DEFAULT_LINES
    """Of a commit that is found in the history. A listed one may have any size."""


class Chosen(NamedTuple):
    history: CommitHistory
    case: PastCommit


def choose(wanted: Wanted) -> tuple[list[Chosen], list[str]]:
    """The cases, and notices for the card. The two kinds take turns, so that a run that stops early has both."""
    if min(wanted.most_lines, 1 if wanted.regressions is None else wanted.regressions) < 1 or (wanted.clean or 0) < 0:
        raise BadInput("--count and --max-lines take a number from 1, and --clean a number from 0.")
    _check_number(2 * (wanted.regressions or 0) if wanted.clean is None else (wanted.regressions or 0) + wanted.clean)
    histories, notices = [*map(CommitHistory, dict.fromkeys(map(_repository, wanted.folders)))], list[str]()
    chosen = _found(histories, wanted, notices) if wanted.listed is None else _listed(histories, wanted.listed, notices)
    regressions = [each for each in chosen if each.case.is_regression][: wanted.regressions]
    count = len(regressions) if wanted.clean is None else wanted.clean
    clean = [each for each in chosen if not each.case.is_regression][: wanted.clean]
    _check_number(len(regressions) + max(count, len(clean)))
    taken = {id for each in chosen for id in (each.case.commit, *each.case.fixes)}
    for history, like in islice(cycle(regressions or clean), len(clean), max(count, len(clean))):
        if case := next(history.clean_like(like.commit, taken, wanted.most_lines), None):
            taken.add(case.commit)
            clean.append(Chosen(history, case))
    if len(clean) < count:
        notices.append(f"{count} clean changes were wanted, and the history has {len(clean)} that nothing names.")
    return _in_turns(regressions, clean), notices


def _check_number(cases: int) -> None:
    if cases > MOST_CASES:
        raise BadInput(f"A backtest takes {MOST_CASES} cases at most, not {cases:,}. Lower --count or --clean.")


def _repository(folder: Path) -> Repository:
    repository = Repository.find(folder) if folder.is_dir() else None
    if not (repository and repository.commit("HEAD")):
        raise BadInput(f"{folder} is in no git checkout with commits. Run this in one, or name one with --repo.")
    return repository


def _found(histories: list[CommitHistory], wanted: Wanted, notices: list[str]) -> list[Chosen]:
    count, fitting, passed = wanted.regressions or DEFAULT_REGRESSIONS, list[Chosen](), 0
    for history in histories:
        name, commits, blamed = history.repository.root.name, len(history.commits), len(history.blamed_changes)
        notices.append(f"{name}: of {commits:,} commits, a later one names {blamed:,} as its cause.{_shallow(history)}")
    for each in _in_turns(*([Chosen(history, case) for case in history.blamed_changes] for history in histories)):
        if 0 < each.history.size(each.case.commit) <= wanted.most_lines:
            fitting.append(each)
        else:
            passed += 1
        if len(fitting) == count:
            break
    if passed:
        notices.append(f"{passed:,} were passed over: they change no source file, or over {wanted.most_lines:,} lines.")
    if not fitting:
        raise BadInput(f"No case was found. {' '.join(notices)} Pass a list of your own. {FORMS}")
    return fitting


def _listed(histories: list[CommitHistory], listed: Sequence[ListedCase], notices: list[str]) -> list[Chosen]:
    _check_number(len(listed))
    chosen, elsewhere = dict[str, Chosen](), list[str]()
    for entry in listed:
        holders = ((history, id) for history in histories if (id := history.repository.commit(entry.commit)))
        history, id = next(holders, (None, ""))
        if history is None:
            if not entry.repo or any(each.repository.project.endswith(f"/{entry.repo.lower()}") for each in histories):
                raise _unknown(entry.commit, histories)
            elsewhere.append(entry.repo)
            continue
        case = history.blamed.get(id) if entry.is_bare else None
        case = chosen.setdefault(id, Chosen(history, case or history.case(id))).case
        fixes = [_fix(history, id, name) for name in entry.fixes]
        case.fixes = list(dict.fromkeys(case.fixes + fixes))[:MOST_FIXES]
        case.defect = case.defect or mask(entry.defect or "")[:2000]
    if elsewhere:
        names = some(list(dict.fromkeys(elsewhere)))
        notices.append(f"{len(elsewhere)} listed cases are left out, being of {names}. Name each checkout with --repo.")
    if not chosen:
        raise BadInput(notices[-1])
    return list(chosen.values())


def _fix(history: CommitHistory, commit: str, name: str) -> str:
    if not (fix := history.repository.commit(name)):
        raise _unknown(name, [history])
    if history.repository.ask("merge-base", commit, fix) == fix:
        raise BadInput(f"The fix {name[:80]} is not later than {commit[:12]}. Put the commit first, and then its fix.")
    return fix


def _unknown(name: str, histories: list[CommitHistory]) -> BadInput:
    roots, shallow = some([str(each.repository.root) for each in histories]), max(map(_shallow, histories))
    return BadInput(f"The list has `{name[:80]}`, which names no commit in {roots}.{shallow} {FORMS}")


def _shallow(history: CommitHistory) -> str:
    return " This clone is shallow: `git fetch --unshallow` brings the rest." if history.repository.is_shallow else ""


def _in_turns(*lists: list[Chosen]) -> list[Chosen]:
    return [each for turn in zip_longest(*lists) for each in turn if each]
