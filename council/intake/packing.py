"""Packs one request, from a user's machine or from the request alone."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from council.domain.base import digest
from council.domain.errors import BadInput
from council.domain.pack import Pack, Source
from council.domain.record import Record
from council.domain.request import Request
from council.findings.parts import is_within
from council.formats import SPECS
from council.intake.case import CHANGE, PREVIOUS
from council.intake.change import given_change, narrow, paths_from_root, patterns_from_root, pull_request_url
from council.intake.inherited_files import Context, inherit_files
from council.intake.machine import from_machine
from council.intake.policy import apply_policy
from council.intake.pull_request import from_pull_request
from council.intake.served_repository import from_served_repository
from council.intake.workspace import Workspace
from council.settings import Settings
from council.storage.permits import Permit
from council.storage.project_budgets import remembered_budget
from council.storage.store import Store
from council.workspace.git import Repository
from council.workspace.packing import gather_inline
from council.workspace.secrets import mask
from council.workspace.snapshot import Draft, write_snapshot

REQUEST = "request.json"


@dataclass
class Packed:
    request: Request
    """It names the snapshot, and no longer holds the texts that went into it."""
    file: Path
    permit: Permit
    fingerprint: str
    context: Context


@dataclass
class Inherited:
    """What an earlier council hands to this one."""

    sources: list[Source]
    attachments: Mapping[str, bytes]
    context: Context


async def pack(
    request: Request,
    settings: Settings,
    scratch: Path,
    workspace: Workspace | None = None,
    inherited: Inherited | None = None,
) -> Packed:
    as_given = fingerprint_of(request)
    request, permit, spec = request.model_copy(deep=True), Permit(), SPECS[request.format]
    change = await asyncio.to_thread(given_change, request.diff) if request.diff is not None else None
    repository = Repository.find(workspace.cwd) if workspace else None
    if workspace and repository:
        from_root = patterns_from_root if spec.reads == "change" else paths_from_root
        request.paths = from_root(request.paths, workspace.cwd, repository)
        request.scope = paths_from_root(request.scope, workspace.cwd, repository)
    request.pr = request.pr and pull_request_url(request.pr, workspace)
    is_fetched = bool(request.pr) and change is None
    if change is None and inherited:
        change = inherited.context.change
    if is_fetched:
        draft, change = await from_pull_request(request, settings, scratch, permit, workspace)
    elif workspace:
        draft, change = await from_machine(request, settings, workspace, repository, permit, change)
    elif request.revisit and inherited:
        draft = await from_served_repository(request, spec, settings, scratch)
    else:
        draft = await asyncio.to_thread(gather_inline, request, spec)
    has_repository = is_fetched or repository is not None
    if (project := draft.pack.project) and draft.pack.monthly_budget is None and not has_repository:
        draft.pack.monthly_budget = await remembered_budget(Store(settings.store), project)
    uploaded_tree: dict[str, str] = {}
    if draft.is_tree_uploaded:
        uploaded_tree = (inherited.context.uploaded_tree if inherited else {}) | dict(draft.tree)
        draft.tree = list(uploaded_tree.items())
    if change and spec.reads == "change":
        if request.paths:
            draft.pack.warnings += narrow(change, request.paths)
        await asyncio.to_thread(apply_policy, request, draft, change)
    if workspace and workspace.checks and not (permit.checkout and request.fix):
        raise BadInput(
            "--check runs on the fix in a copy of your checkout. Use it with --fix, inside a git repository."
        )
    draft.pack.checks = [mask(check) for check in permit.checks]
    if inherited:
        await asyncio.to_thread(_inherit, draft, request, inherited, workspace)
    if not spec.tools:
        draft.tree = ()
    if change and spec.reads == "change":
        draft.attachments[CHANGE] = change.model_dump_json().encode()
    if request.previous is not None:
        draft.attachments[PREVIOUS] = _previous(request).model_dump_json().encode()

    # The project's memory is left out, and so is a tree that is only context: they move on while the input stays.
    named = [source for source in draft.pack.sources if source.kind == "file"]
    from_here = digest(as_given, named, change and change.digest, permit.checks, *draft.pack.images)
    draft.pack.fingerprint = from_here if workspace else as_given
    if workspace and spec.reads == "tree":
        draft.tree = _fingerprinted(draft.tree, draft.pack, request.paths)
    file = scratch / "snapshot.zip"
    permit.snapshot = await asyncio.to_thread(write_snapshot, file, draft)
    bare = masked(request).model_copy(update={"snapshot": permit.snapshot, "diff": None, "files": [], "previous": None})
    context = Context.of(draft.pack, change, request.artifact).model_copy(update={"uploaded_tree": uploaded_tree})
    return Packed(bare, file, permit, draft.pack.fingerprint, context)


def context_name(request: Request) -> str:
    """After the snapshot, so that a start that loses the race for an id overwrites nothing."""
    return f"contexts/{request.snapshot}.json"


def fingerprint_of(request: Request) -> str:
    """Defaults are left out, so that a field added later does not change it."""
    return digest(request.model_dump(exclude_defaults=True))


def masked(request: Request) -> Request:
    texts = ("question", "intent", "out_of_scope", "focus")
    return request.model_copy(update={name: mask(getattr(request, name)) for name in texts})


def _fingerprinted(tree: Iterable[tuple[str, str]], pack: Pack, paths: list[str]) -> Iterator[tuple[str, str]]:
    """An audit's input is the code. It is read once, so each file joins the fingerprint as it passes."""
    for path, text in tree:
        if any(is_within(path, each) for each in paths or ["."]):
            pack.fingerprint = digest(pack.fingerprint, path, text)
        yield path, text


def _inherit(draft: Draft, request: Request, inherited: Inherited, workspace: Workspace | None) -> None:
    inherit_files(draft, inherited.context, workspace)
    draft.pack.sources += inherited.sources
    draft.attachments |= inherited.attachments
    request.artifact = request.artifact or inherited.context.artifact


def _previous(request: Request) -> Record:
    try:
        previous = Record.model_validate(request.previous)
    except ValueError:
        previous = None
    if previous is None or SPECS[previous.format].reads != "change":
        raise BadInput("`previous` is not the record of a review. Pass the council.json of the last round.")
    return previous.model_copy(update={"turns": [], "log": None})
