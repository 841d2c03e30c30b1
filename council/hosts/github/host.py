"""GitHub as a `CodeHost`."""

import hmac
import os
import re
from collections.abc import AsyncIterator, Awaitable, Iterable
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from council.domain import limits
from council.domain.base import Json
from council.domain.shortening import clipped
from council.hosts.code_host import STATUS_NAME, PullConversation
from council.hosts.description import with_section
from council.hosts.errors import HostError
from council.hosts.events import HostEvent
from council.hosts.github import payloads
from council.hosts.github.api import BODY_CHARACTERS, GitHubApi, repository_of
from council.hosts.github.reviews import Reviews
from council.hosts.harmless import harmless, whole_url
from council.hosts.patches import EMPTY_BLOB, FileChange, Patches, StandIn
from council.hosts.pull_request import CommitStatus, Person, PullDiff, PullRef, PullRequest
from council.hosts.rest import existing_files, unless_missing

_STATUS_CHARACTERS = 140
_STATES = {"pending": "pending", "passed": "success", "skipped": "success", "failed": "failure"}


class GitHub:
    key: ClassVar[str] = payloads.KEY
    name: ClassVar[str] = GitHubApi.name
    example_url: ClassVar[str] = "https://github.com/OWNER/NAME/pull/NUMBER"

    def __init__(self, ref: PullRef) -> None:
        self._ref, self._api = ref, GitHubApi.for_repository(ref.repository)
        self._repository = f"/repos/{ref.repository}"
        self._pull = f"{self._repository}/pulls/{ref.number}"
        self.conversation: PullConversation = Reviews(self._api, ref)

    @classmethod
    def parse(cls, url: str) -> PullRef | None:
        return payloads.parse(url)

    @classmethod
    def numbered(cls, project: str, number: int) -> PullRef | None:
        return payloads.parse(f"{project}/pull/{number}") if repository_of(project) else None

    @classmethod
    def is_genuine(cls, proof: str, body: bytes, secret: str) -> bool:
        signature = f"sha256={hmac.digest(os.fsencode(secret), body, 'sha256').hex()}"
        return hmac.compare_digest(os.fsencode(proof), signature.encode())

    @classmethod
    def read_event(cls, name: str, payload: Any) -> HostEvent:
        return payloads.read_event(name, payload)

    async def close(self) -> None:
        await self._api.close()

    async def fetch(self) -> PullRequest:
        pull = payloads.pull_request(await self._api.get(self._pull))
        self._api.check_site(self._ref, pull.ref)
        return pull

    async def diff(self, pull: PullRequest, stand_in: StandIn | None = None) -> PullDiff:
        if stand_in:
            return await self._diff_from_files(pull, stand_in)
        path = f"{self._repository}/compare/{pull.base}...{pull.head}"
        try:
            data = await self._api.download(path, "The diff", limits.DIFF, accept="application/vnd.github.diff")
        except HostError as error:
            if error.status not in (406, 422) and error.status < 500:  # a large diff may also time out
                raise
            return await self._diff_from_files(pull)
        whole = len(re.findall(rb"^diff --git ", data, re.M)) >= pull.changed_files
        return PullDiff(data=data) if whole else await self._diff_from_files(pull)

    async def _diff_from_files(self, pull: PullRequest, stand_in: StandIn | None = None) -> PullDiff:
        patches, before = Patches(stand_in), None
        async for file in self._api.pages(f"{self._pull}/files"):
            status, path = file["status"], file["filename"]
            only_moved = status in ("renamed", "copied") and not file["changes"]
            if only_moved:  # a diff that GitHub did not compute has no changes either
                before = (await self._tree(await self._merge_base(pull)))[0] if before is None else before
                only_moved = before.get(file.get("previous_filename", ""), "") == file.get("sha")
            is_blank = only_moved or (status, file.get("sha")) == ("added", EMPTY_BLOB)
            change: FileChange = status if status in ("added", "removed", "copied") else "changed"
            hunks = file.get("patch") or ("" if is_blank else None)
            patches.add(change, file.get("previous_filename") or path, path, hunks)
        # That list always describes the newest push.
        if (await self.fetch()).head != pull.head:
            raise HostError(f"{pull.ref} was pushed to while it was read. Review it again.", retry=True)
        return patches.diff(pull.changed_files)

    async def _merge_base(self, pull: PullRequest) -> str:
        try:
            compared = await self._api.get(f"{self._repository}/compare/{pull.base}...{pull.head}", per_page=1)
        except HostError as error:
            if error.status != 422 and error.status < 500:  # a large comparison may time out
                raise
            return pull.base
        return str(compared["merge_base_commit"]["sha"])

    async def paths(self, revision: str) -> set[str] | None:
        blobs, is_whole = await self._tree(revision)
        return set(blobs) if is_whole else None

    async def _tree(self, revision: str) -> tuple[dict[str, str], bool]:
        """Each file's blob, and whether these are all."""
        try:
            listing = await self._api.get(f"{self._repository}/git/trees/{quote(revision, safe='')}", recursive=1)
        except HostError as error:
            if error.status != 404 and error.status < 500:  # a large tree may time out
                raise
            return {}, False
        blobs = {each["path"]: each["sha"] for each in listing["tree"] if each["type"] == "blob"}
        return blobs, not listing["truncated"]

    async def files(self, revision: str, paths: Iterable[str], most: int | None = None) -> dict[str, bytes]:
        def read(path: str) -> Awaitable[bytes]:
            address, raw = f"{self._repository}/contents/{quote(path)}", "application/vnd.github.raw+json"
            return self._api.beginning(address, most, accept=raw, ref=revision)

        return await existing_files(paths, read)

    async def save_tree(self, revision: str, target: Path, limit: int = limits.SNAPSHOT) -> None:
        # The base repository holds a fork's commits too, and is the one that the token may read.
        path = f"{self._repository}/tarball/{revision}"
        await self._api.save(path, f"The archive of {self._ref.repository}", limit, target)

    async def may_write(self, person: Person) -> bool:
        path = f"{self._repository}/collaborators/{quote(person.name, safe='')}/permission"
        return (await unless_missing(self._api.get(path)) or {}).get("permission") in ("admin", "write")

    async def labellers(self) -> dict[str, Person]:
        events = self._api.pages(f"{self._repository}/issues/{self._ref.number}/events")
        last = {event["label"]["name"]: event.get("actor") async for event in events if event["event"] == "labeled"}
        return {label: payloads.person(actor) for label, actor in last.items() if actor}

    def lines_url(self, commit: str, path: str, first: int | None, last: int | None) -> str:
        # Markdown is shown rendered, with no lines, unless it is asked for plain.
        lines = f"?plain=1#L{first}" + (f"-L{last}" if last and last != first else "") if first else ""
        return whole_url(f"{self._ref.repository_url}/blob/{commit}/{quote(path)}{lines}")

    async def write_section(self, markdown: str) -> None:
        body = (await self._api.get(self._pull))["body"] or ""
        if (updated := with_section(body, markdown, BODY_CHARACTERS)) != body:
            await self._api.send("PATCH", self._pull, {"body": updated})

    async def status_history(self, commit: str) -> list[tuple[str, str]]:
        ours = self._our_statuses(commit)
        return [(each.get("description") or "", each.get("target_url") or "") async for each in ours]

    async def set_status(self, commit: str, status: CommitStatus) -> None:
        # GitHub refuses four-byte characters here.
        line = harmless(" ".join("".join(c for c in status.description if c <= "\uffff").split()))
        wanted = {
            "state": _STATES.get(status.state, "error"),
            "description": clipped(line, _STATUS_CHARACTERS),
            "target_url": status.url or None,
            "context": STATUS_NAME,
        }
        newest = await anext(self._our_statuses(commit), None)
        if newest is None or any(newest.get(name) != value for name, value in wanted.items()):
            await self._api.send("POST", f"{self._repository}/statuses/{quote(commit, safe='')}", wanted)

    def _our_statuses(self, commit: str) -> AsyncIterator[Json]:
        """The newest first."""
        listed = self._api.pages(f"{self._repository}/commits/{quote(commit, safe='')}/statuses")
        return (each async for each in listed if each["context"] == STATUS_NAME)
