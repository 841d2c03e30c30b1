"""What comes from the user's own machine: files, the repository, its change, and the project's memory."""

import asyncio
import re

from council.domain.change import Change
from council.domain.errors import BadInput
from council.domain.request import Request
from council.formats import SPECS
from council.hosts.tracking import tracker_folder
from council.intake.change import change_in, plan_warnings
from council.intake.memory import remember
from council.intake.workspace import Workspace
from council.settings import Settings
from council.storage.permits import Permit
from council.workspace.base_rules import excuse, withhold_lookalikes
from council.workspace.git import INDEX, Repository
from council.workspace.packing import gather
from council.workspace.policy import ReviewPolicy
from council.workspace.snapshot import Draft
from council.workspace.trees import Checkout, Revision


async def from_machine(
    request: Request,
    settings: Settings,
    workspace: Workspace,
    repository: Repository | None,
    permit: Permit,
    change: Change | None,
) -> tuple[Draft, Change | None]:
    """Completes `request` and `permit` with what only this machine knows."""
    draft, change = await asyncio.to_thread(_gather, request, settings, workspace, repository, change)
    if repository and not workspace.as_it_was:
        permit.checks, permit.checkout = list(workspace.checks), repository.root
        permit.beads = tracker_folder(repository.root, repository.main_root)
        await remember(draft.pack, request, settings, repository, permit.beads)
    return draft, change


def _gather(
    request: Request, settings: Settings, workspace: Workspace, repository: Repository | None, change: Change | None
) -> tuple[Draft, Change | None]:
    rules_revision, tree_revision, spec = None, INDEX if workspace.staged else None, SPECS[request.format]
    if spec.reads == "change":
        # A change cannot rewrite the rules of its own review.
        change, rules_revision, tree_revision = change_in(workspace, repository, request, change)
    artifact = workspace.artifact or _file_mentioned(request, workspace)
    draft = gather(
        request,
        spec,
        cwd=workspace.cwd,
        files=[artifact, *workspace.files] if artifact else workspace.files,
        home=settings.home,
        stdin=workspace.stdin,
        rules_revision=rules_revision,
        tree_revision=tree_revision,
        touched=[name for file in change.files for name in file.names] if change else (),
        artifact=artifact,
        as_it_was=workspace.as_it_was,
    )
    if change:
        excuse(change, draft.screen, by_base=rules_revision is not None)
        if repository and change.files and not change.base:  # a saved diff
            base = Revision(repository, rules_revision) if rules_revision else Checkout(repository)
            withhold_lookalikes(change, draft.screen, base.paths)
        draft.pack.warnings[:0] = plan_warnings(change, workspace.diff_name)
    if change and rules_revision is None and draft.policy != ReviewPolicy():
        draft.policy = ReviewPolicy()
        draft.pack.warnings.append(
            "The policy in .council.toml is not applied: no revision holds it without this change."
        )
    if artifact:
        first = draft.pack.files[0]
        if first.state != "sent":
            raise BadInput(f"The artifact {first.path} is {first.state}: {first.reason}. Name another file.")
        request.artifact = first.path
    return draft, change


def _file_mentioned(request: Request, workspace: Workspace) -> str | None:
    """As in "improve docs/intro.md". It must be below the working folder, and the card shows it."""
    spec, sent = SPECS[request.format], [*workspace.files, *(file.path for file in request.files)]
    if not spec.takes_artifact or request.artifact:
        return None
    if asked := spec.artifact_asked(request):
        names = [] if any(f"/{name}".endswith(f"/{asked}") for name in sent) else [asked]
    elif sent or request.follows:  # "make it match README.md" is about the file that is already there
        return None
    else:
        names = re.findall(r"(?<![\w./-])\w[\w./-]{0,200}\.[A-Za-z]{1,8}\b", request.question, re.A)
    found = [name for name in dict.fromkeys(names) if ".." not in name and (workspace.cwd / name).is_file()]
    return found[0] if len(found) == 1 else None
