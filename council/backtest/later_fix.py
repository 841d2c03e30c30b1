"""What the judge reads of a case's future. No member can reach it: it is kept out of the snapshot."""

from council.domain.backtest import PastCommit
from council.domain.fences import fenced
from council.domain.shortening import cut
from council.workspace.base_rules import excuse, unwanted_files
from council.workspace.changes import git_change
from council.workspace.history import CommitHistory
from council.workspace.project_settings import screen_of
from council.workspace.revisions import range_ends
from council.workspace.secrets import mask
from council.workspace.trees import Checkout

DIFF_CHARACTERS, MESSAGE_CHARACTERS = 36_000, 4000


def later_fix(history: CommitHistory, case: PastCommit) -> str:
    """Empty for a clean change."""
    if not case.is_regression:
        return ""
    parts = [fenced("the reviewed change's message", _message(history, case.commit))]
    parts += [fenced("the defect, in the user's words", case.defect)] if case.defect else []
    repository = history.repository
    screen = screen_of(Checkout(repository))
    for id in case.fixes:
        ends = range_ends(repository, f"{id}^!")
        change = git_change(repository, ends=ends, is_unwanted=unwanted_files(repository, ends.start))
        excuse(change, screen)
        # The smallest first, so that a long test file does not push out the fix itself.
        diff = "\n".join(f"{file.summary}\n{file.hunks}" for file in sorted(change.sent, key=lambda f: len(f.hunks)))
        parts.append(
            fenced("a later commit", f"{_message(history, id)}\n{cut(diff, DIFF_CHARACTERS // len(case.fixes))}")
        )
    return "\n\n".join(parts)


def _message(history: CommitHistory, id: str) -> str:
    return cut(mask(history.message(id)), MESSAGE_CHARACTERS)
