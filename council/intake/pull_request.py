"""A pull request's change, base rules and head snapshot, fetched through GitHub's API."""

import asyncio
from pathlib import Path

from council.domain.change import Change, ChangedFile
from council.domain.errors import BadInput, Unreachable
from council.domain.portions import NO_PATCH
from council.domain.request import Request
from council.orders import Order
from council.settings import Settings
from council.trackers.github import GitHub
from council.trackers.pull_requests import PullRef, PullRequests
from council.trackers.tracker import TrackerError
from council.tracking import serves
from council.workspace.diffs import read_change
from council.workspace.packing import gather_archive, rule_paths
from council.workspace.snapshot import Draft

MOST_RULE_PATHS = 60


async def from_pull_request(
    request: Request, settings: Settings, scratch: Path, order: Order, *, trusted: bool
) -> tuple[Draft, Change]:
    """Completes `request`. `trusted`: the machine's own user named the pull request."""
    ref = PullRef.parse(request.pr or "")
    if not trusted and not serves(settings, ref.repository):
        raise BadInput(f"{ref.repository} is not served. Add it to `repositories` under [github] in config.toml.")
    api = GitHub.from_environment()
    try:
        pulls = PullRequests(api)
        pull = await pulls.fetch(ref)
        if pull.fork and not trusted and not settings.github.forks:
            raise BadInput(f"{ref} comes from a fork. To review forks, set `forks = true` under [github].")
        diff = await pulls.diff(pull)
        change = await asyncio.to_thread(read_change, diff.data)
        base_files = await pulls.base_files(pull, rule_paths(file.path for file in change.files)[:MOST_RULE_PATHS])
        await pulls.save_head(pull, scratch / "head.tar.gz")
    except TrackerError as error:
        raise (Unreachable if error.retry else BadInput)(str(error)) from error
    finally:
        await api.close()
    unread = [*diff.without_patch, *[f"{diff.unlisted:,} files that GitHub does not list"] * bool(diff.unlisted)]
    change.files += [ChangedFile(path=path, state="skipped", reason=NO_PATCH) for path in unread]
    change.base, change.head = pull.base, pull.head
    order.repository = ref.repository
    request.project = request.project or f"github.com/{ref.repository}".lower()
    request.change = request.change or f"pull request {ref.number}"
    request.question = request.question or f"{ref}: {pull.title}"
    request.intent = request.intent or pull.body[:20_000]
    return gather_archive(request, scratch / "head.tar.gz", base_files), change
