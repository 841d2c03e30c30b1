"""A pull request's change, base rules and head snapshot, fetched through its host's API."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from council.domain.change import Change, ChangedFile
from council.domain.errors import BadInput, TooLarge, Unreachable
from council.domain.request import Request
from council.formats import SPECS
from council.hosts.code_host import CodeHost
from council.hosts.errors import HostError
from council.hosts.pull_request import PullDiff, PullRequest
from council.hosts.registry import open_host, parse_pull, serves, settings_for, unserved
from council.intake.change import PAST_HOST_LIMIT
from council.intake.host_tree import fetch_tree, lacking_warnings
from council.intake.pull_request_files import complete_files
from council.intake.pull_request_imports import with_imports
from council.intake.workspace import Workspace
from council.settings import Settings
from council.storage.permits import Permit
from council.workspace.attributes import ATTRIBUTES_FILE
from council.workspace.base_rules import excuse, unwanted_by
from council.workspace.binary_recheck import is_called_binary
from council.workspace.decision_records import likely_paths
from council.workspace.diff_limit import LEFT_OUT
from council.workspace.diffs import read_change
from council.workspace.git import normalise_origin
from council.workspace.named import NamedFiles
from council.workspace.packing import gather_archive, rule_paths
from council.workspace.project_settings import SETTINGS_FILE
from council.workspace.secrets import mask
from council.workspace.snapshot import Draft
from council.workspace.trees import Checkout, Tarball

MOST_RULE_PATHS = 60
INTENT_CHARACTERS = 20_000


async def from_pull_request(
    request: Request, settings: Settings, scratch: Path, permit: Permit, workspace: Workspace | None
) -> tuple[Draft, Change]:
    """Completes `request` and `permit`. With a `workspace` the machine's own user named it, so any may be read."""
    ref = parse_pull(request.pr or "")
    trusted = workspace is not None
    if not trusted and not serves(settings, ref):
        raise unserved(ref)
    try:
        async with open_host(ref) as host:
            pull = await host.fetch()
            if pull.fork and not trusted and not settings_for(settings, ref).forks:
                raise BadInput(pull.ref.fork_refusal)
            # Asking for each place in turn would spend an hour's allowance of a caller who has no token.
            existing = await host.paths(pull.base)
            diff = await _diff_within_limit(host, pull, existing, request.paths)
            change = await asyncio.to_thread(read_change, diff.data)
            touched = [name for file in change.files for name in file.names]
            wanted = [path for path in rule_paths(touched) if existing is None or path in existing]
            records = likely_paths(existing or (), " ".join([pull.title, *touched[:50]]))
            base_files = await host.files(pull.base, [*wanted[:MOST_RULE_PATHS], *records])
            base_files = await with_imports(host, pull.base, base_files, existing)
            is_unwanted = unwanted_by(base_files.get, request.paths)
            hidden = [f for f in change.files if is_called_binary(f) and not all(map(is_unwanted, f.names))]
            head = await fetch_tree(host, pull.head, scratch) if hidden or not request.no_repo else None
            if head and hidden:
                await complete_files(host, pull, hidden, set(diff.without_patch), head)
    except HostError as error:
        raise (Unreachable if error.retry else BadInput)(str(error)) from error
    permit.repository = ref.repository
    _complete(request, pull)
    draft = await asyncio.to_thread(_gather, request, head, base_files, workspace)
    await asyncio.to_thread(excuse, change, draft.screen)
    if diff.unlisted:
        unlisted = f"{diff.unlisted:,} files that are not listed"
        change.files.append(ChangedFile(path=unlisted, state="skipped", reason=PAST_HOST_LIMIT))
    if len(wanted) > MOST_RULE_PATHS:
        draft.pack.warnings.append(f"Rules were fetched from the {MOST_RULE_PATHS} widest of {len(wanted)} places.")
    change.base, change.head, change.target = pull.base, pull.head, pull.target_branch
    return draft, change


async def _diff_within_limit(
    host: CodeHost, pull: PullRequest, base_paths: set[str] | None, narrowed: list[str]
) -> PullDiff:
    """Files that nobody will read do not count towards the limit."""
    with suppress(TooLarge):
        return await host.diff(pull)
    marks = [path for path in base_paths or [ATTRIBUTES_FILE] if path.rpartition("/")[2] == ATTRIBUTES_FILE]
    rules = [SETTINGS_FILE, *sorted(marks, key=lambda path: (path.count("/"), path))]
    is_unwanted = unwanted_by((await host.files(pull.base, rules[:MOST_RULE_PATHS])).get, narrowed)
    return await host.diff(pull, lambda old, new: LEFT_OUT if is_unwanted(old) and is_unwanted(new) else None)


def _complete(request: Request, pull: PullRequest) -> None:
    request.project = request.project or normalise_origin(pull.ref.repository_url)
    request.change = request.change or f"pull request {pull.ref.number}"
    request.question = request.question or mask(f"{pull.ref}: {pull.title}")
    request.intent = request.intent or mask(pull.body)[:INTENT_CHARACTERS]  # half a secret would not be recognised


def _gather(
    request: Request, head: Tarball | None, base_files: Mapping[str, bytes], workspace: Workspace | None
) -> Draft:
    draft = gather_archive(request, SPECS[request.format], head, base_files)
    if head and not request.no_repo:
        draft.pack.warnings += lacking_warnings(head, draft.screen)
    if workspace:
        named = NamedFiles(draft.pack, draft.screen, Checkout.find(workspace.cwd))
        named.add_all(workspace.files, workspace.cwd, workspace.stdin)
    return draft
