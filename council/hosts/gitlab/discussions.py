"""Our comments on a GitLab merge request."""

from collections.abc import Sequence
from urllib.parse import quote

from council.hosts.comments import Comment, Lines, Posted, inline_body, keys_of, marked, review_bodies
from council.hosts.errors import HostError
from council.hosts.gitlab.api import BODY_CHARACTERS, GitLabApi, merge_request_path
from council.hosts.pull_request import PullRef, PullRequest


class Discussions:
    """Each is posted by itself. GitLab's batch would also publish the drafts of whoever owns the token."""

    def __init__(self, api: GitLabApi, ref: PullRef) -> None:
        self._api, self._merge = api, merge_request_path(ref)

    async def posted(self) -> list[Posted]:
        us = (await self._api.get("/user"))["id"]
        return [
            Posted(
                key=key,
                thread=discussion["id"] if at == 0 and note.get("resolvable") else None,
                resolved=bool(note.get("resolved")),
            )
            async for discussion in self._api.pages(f"{self._merge}/discussions")
            for at, note in enumerate(discussion["notes"])
            if note["author"]["id"] == us
            for key in keys_of(note["body"])
        ]

    async def post_review(self, pull: PullRequest, introduction: str, comments: Sequence[Comment]) -> None:
        apart = [each for each in comments if not (each.lines and await self._start_thread(pull, each, each.lines))]
        for body in review_bodies(introduction, apart, BODY_CHARACTERS) if apart else ():
            await self._api.send("POST", f"{self._merge}/notes", {"body": body})

    async def _start_thread(self, pull: PullRequest, comment: Comment, lines: Lines) -> bool:
        """False if GitLab does not find that line in its diff."""
        numbers = {"old_line": lines.last.old, "new_line": lines.last.new}  # an unchanged line needs both
        position = {
            "position_type": "text",
            "base_sha": pull.merge_base,
            "start_sha": pull.base,
            "head_sha": pull.head,
            "old_path": lines.old_path,
            "new_path": lines.path,
        } | {name: number for name, number in numbers.items() if number}
        body = inline_body(comment, f"suggestion:-{(lines.last.new or 0) - (lines.first.new or 0)}+0")
        try:
            await self._api.send("POST", f"{self._merge}/discussions", {"body": body, "position": position})
        except HostError as error:
            if error.status != 400:
                raise
            return False
        return True

    async def set_resolved(self, thread: str, resolved: bool) -> None:
        await self._api.send("PUT", self._thread(thread), {"resolved": resolved})

    async def reply(self, key: str, text: str, thread: str | None) -> None:
        place = self._thread(thread) if thread else self._merge
        await self._api.send("POST", f"{place}/notes", {"body": marked([key], text, BODY_CHARACTERS)})

    def _thread(self, id: str) -> str:
        return f"{self._merge}/discussions/{quote(id, safe='')}"
