"""The commands that start a council."""

from pathlib import Path
from typing import Annotated, Literal

from council.cli.convening import convene
from council.cli.files import read_record
from council.cli.options import Convening, Following, Id, Members, Question, Sarif, flag, listed, option
from council.cli.review_target import check_one_change, target_of
from council.client import Workspace
from council.domain.base import Json
from council.domain.errors import BadInput

_FAIL_ON = "Exit with 1 if a finding this serious is confirmed, and with 5 if that is unclear."
_DIFF = (
    "A file with a diff or a plan, - for standard input, or as for `git diff` REV, A..B or A...B. With none, the "
    "branch's changes against the default branch, with uncommitted and untracked work."
)
Common = Convening | None
How = Following | None


async def design(request: Question, /, *, common: Common = None, how: How = None) -> int:
    return await convene(common, how, format="design", question=request)


async def review(
    diff: Annotated[str | None, flag(_DIFF)] = None,
    /,
    *,
    base: Annotated[str | None, option("REV", "Review the changes since this revision.")] = None,
    staged: Annotated[bool, flag("Review what is staged.")] = False,
    commit: Annotated[str | None, option("REV", "Review this one commit.")] = None,
    committed: Annotated[bool, flag("Leave out uncommitted work.")] = False,
    pr: Annotated[str | None, option("URL|NUMBER", "Review this pull request. A number is one of the origin.")] = None,
    path: Annotated[list[str] | None, option("PATH", "Review only this part. Paths may also follow `--`.")] = None,
    focus: Annotated[str, option("TEXT", "What to look for above all.")] = "",
    intent: Annotated[str, option("TEXT", "What the change is meant to do.")] = "",
    out_of_scope: Annotated[str, option("TEXT", "What not to judge.")] = "",
    members: Members = None,
    fail_on: Annotated[Literal["P0", "P1", "P2"] | None, option("PRIORITY", _FAIL_ON)] = None,
    sarif: Sarif = None,
    quick: Annotated[bool, flag("One member reads, and another provider checks what would block.")] = False,
    fix: Annotated[bool, flag("Propose a patch for the confirmed findings.")] = False,
    check: Annotated[list[str] | None, option("COMMAND", "With --fix: must pass on the patch. Repeatable.")] = None,
    update_pr: Annotated[bool, flag("With --pr: write the result into its description.")] = False,
    comments: Annotated[bool, flag("With --update-pr: also comment on the lines of each finding.")] = False,
    no_skip: Annotated[bool, flag("With --pr: review it even if the team's policy skips it.")] = False,
    change: Annotated[str | None, option("KEY", "Names the change, so that its reviews share a ledger.")] = None,
    previous: Annotated[Path | None, option("FILE", "The council.json of this change's last round.")] = None,
    common: Common = None,
    how: How = None,
) -> int:
    if check and not fix:
        raise BadInput("--check runs on the patch that --fix makes. Add --fix.")
    if update_pr and not pr:
        raise BadInput("--update-pr needs a pull request. Add --pr URL.")
    if diff == "-" and common and "-" in common.file:
        raise BadInput("Standard input can be the diff or a context file, not both. Save one of them as a file.")
    workspace, paths = target_of(diff, path or ())
    workspace.base, workspace.staged, workspace.committed, workspace.checks = base, staged, committed, check or ()
    check_one_change(workspace, commit=commit, pr=pr)
    if commit is not None:
        workspace.revisions = f"{commit}^!"
    return await convene(
        common,
        how,
        workspace=workspace,
        sarif=sarif,
        may_skip=bool(pr) and not no_skip,
        format="review",
        pr=pr,
        paths=paths,
        focus=focus,
        intent=intent,
        out_of_scope=out_of_scope,
        members=listed(members),
        fail_on=fail_on,
        quick=quick,
        fix=fix,
        update_pr=update_pr,
        comments=comments or None,
        change=change,
        previous=previous and read_record(previous),
    )


async def audit(
    *path: Annotated[str, flag("The folders and files to cover. With none, the whole repository.")],
    focus: Annotated[str, option("TEXT", "What to look for above all.")] = "",
    only: Annotated[Literal["P0"] | None, option("PRIORITY", "Report nothing less serious.")] = None,
    continues: Annotated[str | None, option("ID", "Read on from where that audit stopped.", name="--continue")] = None,
    fail_on: Annotated[Literal["P0", "P1"] | None, option("PRIORITY", _FAIL_ON)] = None,
    sarif: Sarif = None,
    common: Common = None,
    how: How = None,
) -> int:
    fields: Json = {"paths": list(path), "focus": focus, "only": only, "continues": continues, "fail_on": fail_on}
    return await convene(common, how, sarif=sarif, format="audit", **fields)


async def experts(
    request: Question = "",
    /,
    *,
    mode: Annotated[Literal["debate", "discuss", "improve", "review"] | None, option("MODE", "How they work.")] = None,
    count: Annotated[int | None, option("N", "How many experts, from 2 to 6.")] = None,
    artifact: Annotated[str | None, option("FILE", "What to improve or grade.")] = None,
    common: Common = None,
    how: How = None,
) -> int:
    fields: Json = {"question": request, "mode": mode, "count": count}
    return await convene(common, how, workspace=Workspace(artifact=artifact), format="experts", **fields)


async def perspectives(request: Question, /, *, common: Common = None, how: How = None) -> int:
    return await convene(common, how, format="perspectives", question=request)


async def board(request: Question, /, *, common: Common = None, how: How = None) -> int:
    return await convene(common, how, format="board", question=request)


async def panel(request: Question, /, *, members: Members = None, common: Common = None, how: How = None) -> int:
    return await convene(common, how, format="panel", question=request, members=listed(members))


async def follow_up(
    earlier: Annotated[
        Id, flag("The finished council, or the path of a decision record or a council.json.", name="ID")
    ],
    text: Annotated[str, flag("The new question or fact, in quotes.")],
    /,
    *,
    common: Common = None,
    how: How = None,
) -> int:
    return await convene(common, how, earlier=earlier, question=text)
