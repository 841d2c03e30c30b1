"""For a revisit on a worker with no checkout: the default branch of a repository that its settings serve."""

import asyncio
from pathlib import Path

from council.domain.errors import BadInput, Unreachable
from council.domain.formats import FormatSpec
from council.domain.request import Request
from council.hosts.code_host import CodeHost
from council.hosts.errors import HostError
from council.hosts.registry import open_host, pull_of_project, serves
from council.intake.host_tree import fetch_tree, lacking_warnings
from council.intake.pull_request import MOST_RULE_PATHS
from council.settings import Settings
from council.workspace.packing import gather_default_branch, gather_inline, rule_paths
from council.workspace.snapshot import Draft
from council.workspace.trees import Tarball

DEFAULT_BRANCH = "HEAD"


async def from_served_repository(request: Request, spec: FormatSpec, settings: Settings, scratch: Path) -> Draft:
    """From the request alone, where the repository is not served or cannot be had."""
    # A host is opened for a pull request. This one stands for the default branch, and is never asked for by number.
    ref = pull_of_project(request.project, 1) if request.project else None
    if not (ref and serves(settings, ref) and spec.reads_project) or spec.reads == "change" or request.no_repo:
        return await asyncio.to_thread(gather_inline, request, spec)
    try:
        async with open_host(ref) as host:
            tree = await fetch_tree(host, DEFAULT_BRANCH, scratch)
            await _add_lacking_rules(host, tree)
        draft = await asyncio.to_thread(gather_default_branch, request, spec, tree)
        draft.pack.warnings += lacking_warnings(tree, draft.screen)
        return draft
    except (HostError, BadInput) as error:
        cause = str(error).replace(str(ref), ref.repository)
        if isinstance(error, HostError) and error.retry:
            raise Unreachable(cause) from error
        draft = await asyncio.to_thread(gather_inline, request, spec)
        draft.pack.warnings.append(f"The repository could not be read. {cause}")
        return draft


async def _add_lacking_rules(host: CodeHost, tree: Tarball) -> None:
    """Many projects mark their dotfiles `export-ignore`, and `exclude` must hold all the same."""
    lacking = set(tree.lacking)
    # The root's are asked for in any case, since a large tree is not listed.
    at_root = [path for path in rule_paths(()) if path not in tree.paths]
    wanted = [*at_root, *(path for path in rule_paths(tree.paths) if path in lacking)]
    tree.add(await host.files(DEFAULT_BRANCH, wanted[:MOST_RULE_PATHS]))
