"""GitLab as a `CodeHost`."""

import hmac
import os
import re
from collections.abc import Awaitable, Iterable
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from council.domain import limits
from council.domain.base import Json
from council.hosts.code_host import STATUS_NAME, PullConversation
from council.hosts.description import with_section
from council.hosts.errors import HostError
from council.hosts.events import HostEvent
from council.hosts.gitlab import payloads, statuses
from council.hosts.gitlab.api import BODY_CHARACTERS, GitLabApi, merge_request_path, project_path
from council.hosts.gitlab.discussions import Discussions
from council.hosts.harmless import JOINER, whole_url
from council.hosts.patches import EMPTY_BLOB, FileChange, Patches, StandIn
from council.hosts.pull_request import CommitStatus, Person, PullDiff, PullRef, PullRequest, site_of
from council.hosts.rest import existing_files, unless_missing

_DEVELOPER = 30
"""The lowest role that can push."""
_MOST_LISTED = 3000
"""Of a tree's entries, which come a hundred to a request."""


class GitLab:
    key: ClassVar[str] = payloads.KEY
    name: ClassVar[str] = GitLabApi.name
    example_url: ClassVar[str] = "https://gitlab.com/GROUP/NAME/-/merge_requests/NUMBER"

    def __init__(self, ref: PullRef) -> None:
        self._ref, self._api = ref, GitLabApi.from_environment()
        self._project, self._merge = project_path(ref), merge_request_path(ref)
        self.conversation: PullConversation = Discussions(self._api, ref)

    @classmethod
    def parse(cls, url: str) -> PullRef | None:
        return payloads.parse(url)

    @classmethod
    def numbered(cls, project: str, number: int) -> PullRef | None:
        is_ours = site_of(project) == site_of(GitLabApi.configured_url())
        return payloads.parse(f"{project}/-/merge_requests/{number}") if is_ours else None

    @classmethod
    def is_genuine(cls, proof: str, body: bytes, secret: str) -> bool:
        return hmac.compare_digest(os.fsencode(proof), os.fsencode(secret))

    @classmethod
    def read_event(cls, name: str, payload: Any) -> HostEvent:
        return payloads.read_event(name, payload)

    async def close(self) -> None:
        await self._api.close()

    async def fetch(self) -> PullRequest:
        pull = payloads.pull_request(self._ref, await self._api.get(self._merge), await self._api.get(self._project))
        self._api.check_site(self._ref, pull.ref)
        return pull

    async def diff(self, pull: PullRequest, stand_in: StandIn | None = None) -> PullDiff:
        patches = Patches(stand_in)
        async for file in self._api.pages(f"{self._merge}/diffs"):
            hunks = file["diff"] or ""
            is_shown = hunks.startswith("@@") or (not hunks and await self._has_same_content(pull, file))
            change: FileChange = "added" if file["new_file"] else "removed" if file["deleted_file"] else "changed"
            patches.add(change, file["old_path"], file["new_path"], hunks if is_shown else None)
        # That list always describes the newest push.
        now = await self.fetch()
        if (now.head, now.merge_base) != (pull.head, pull.merge_base):
            raise HostError(f"{pull.ref} was pushed to while it was read. Review it again.", retry=True)
        return patches.diff(pull.changed_files)

    async def _has_same_content(self, pull: PullRequest, file: Json) -> bool:
        """An empty diff is that of an empty or moved file, or one too large to show. Before 18.4, GitLab hid which."""
        if "too_large" in file and "collapsed" in file:
            return not (file["too_large"] or file["collapsed"])
        before = EMPTY_BLOB if file["new_file"] else await self._blob(pull.merge_base or pull.base, file["old_path"])
        after = EMPTY_BLOB if file["deleted_file"] else await self._blob(pull.head, file["new_path"])
        return before is not None and before == after

    async def _blob(self, commit: str, path: str) -> str | None:
        return (await unless_missing(self._api.head(self._file(path), ref=commit)) or {}).get("x-gitlab-blob-id")

    async def paths(self, revision: str) -> set[str] | None:
        entries = []
        async for entry in self._api.pages(f"{self._project}/repository/tree", ref=revision, recursive="true"):
            entries.append(entry)
            if len(entries) > _MOST_LISTED:
                return None
        return {entry["path"] for entry in entries if entry["type"] == "blob"}

    async def files(self, revision: str, paths: Iterable[str], most: int | None = None) -> dict[str, bytes]:
        def read(path: str) -> Awaitable[bytes]:
            return self._api.beginning(f"{self._file(path)}/raw", most, ref=revision)

        return await existing_files(paths, read)

    async def save_tree(self, revision: str, target: Path, limit: int = limits.SNAPSHOT) -> None:
        path = f"{self._project}/repository/archive.tar.gz"
        await self._api.save(path, f"The archive of {self._ref.repository}", limit, target, sha=revision)

    async def may_write(self, person: Person) -> bool:
        member = await unless_missing(self._api.get(f"{self._project}/members/all/{person.id}")) or {}
        return int(member.get("access_level", 0)) >= _DEVELOPER and member.get("state", "active") == "active"

    async def labellers(self) -> dict[str, Person]:
        events = [event async for event in self._api.pages(f"{self._merge}/resource_label_events")]
        added = sorted((e for e in events if e["action"] == "add" and e["label"]), key=lambda event: event["id"])
        last = {event["label"]["name"]: event["user"] for event in added}
        return {label: payloads.person(user) for label, user in last.items() if user}

    def lines_url(self, commit: str, path: str, first: int | None, last: int | None) -> str:
        lines = f"?plain=1#L{first}" + (f"-{last}" if last and last != first else "") if first else ""
        return whole_url(f"{self._ref.repository_url}/-/blob/{commit}/{quote(path)}{lines}")

    async def write_section(self, markdown: str) -> None:
        body = (await self._api.get(self._merge))["description"] or ""
        updated = _without_quick_actions(with_section(body, markdown, BODY_CHARACTERS))
        if updated != body.replace("\r", ""):  # GitLab drops them
            await self._api.send("PUT", self._merge, {"description": updated})

    async def status_history(self, commit: str) -> list[tuple[str, str]]:
        path = f"{self._project}/repository/commits/{quote(commit, safe='')}/statuses"
        jobs = self._api.pages(path, name=STATUS_NAME, all="true")
        return [(job.get("description") or "", job.get("target_url") or "") async for job in jobs]

    async def set_status(self, commit: str, status: CommitStatus) -> None:
        await statuses.set_status(self._api, self._ref, commit, status)

    def _file(self, path: str) -> str:
        return f"{self._project}/repository/files/{quote(path, safe='')}"


def _without_quick_actions(description: str) -> str:
    """We send the author's text back with ours, and a `/merge` left in it would run with our rights.

    Code is treated alike, since only GitLab knows where code ends.
    """
    return re.sub(r"^(?=/[a-z_]+(\s|$))", JOINER, description.replace("\r", ""), flags=re.I | re.M)
