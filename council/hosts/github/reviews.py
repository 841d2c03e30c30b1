"""Our comments on a GitHub pull request."""

from collections.abc import AsyncIterator, Sequence

from council.domain.base import Json
from council.domain.change import Line
from council.hosts.comments import Comment, Lines, Posted, inline_body, keys_of, marked, review_bodies
from council.hosts.errors import HostError
from council.hosts.github.api import BODY_CHARACTERS, GitHubApi
from council.hosts.pull_request import PullRef, PullRequest

_OURS = "body viewerDidAuthor"
_LIST = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    list: %s(first: 100, after: $after) { nodes { %s } pageInfo { hasNextPage endCursor } }
  } }
}"""
_RESOLVE = "mutation($id: ID!) { %s(input: {threadId: $id}) { thread { id } } }"


class Reviews:
    def __init__(self, api: GitHubApi, ref: PullRef) -> None:
        self._api, self._ref = api, ref
        self._pull = f"/repos/{ref.repository}/pulls/{ref.number}"

    async def posted(self) -> list[Posted]:
        found = []
        async for thread in self._all("reviewThreads", f"id isResolved comments(first: 100) {{ nodes {{ {_OURS} }} }}"):
            for at, comment in enumerate(thread["comments"]["nodes"]):
                own = None if at else thread["id"]
                found += [Posted(key=key, thread=own, resolved=thread["isResolved"]) for key in _our_keys(comment)]
        for kind in ("reviews", "comments"):
            found += [Posted(key=key) async for each in self._all(kind, _OURS) for key in _our_keys(each)]
        return found

    async def post_review(self, pull: PullRequest, introduction: str, comments: Sequence[Comment]) -> None:
        inline = [_inline(comment, comment.lines) for comment in comments if comment.lines]
        try:
            await self._post(pull.head, introduction, inline, [comment for comment in comments if not comment.lines])
        except HostError as error:
            # One refused line refuses the whole review, and GitHub does not say which.
            if error.status != 422 or error.retry or not inline:
                raise
            done = {posted.key for posted in await self.posted()}
            await self._post(pull.head, introduction, [], [each for each in comments if done.isdisjoint(each.keys)])

    async def _post(self, commit: str, introduction: str, inline: list[Json], apart: Sequence[Comment]) -> None:
        for at, body in enumerate(review_bodies(introduction, apart, BODY_CHARACTERS)):
            review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": [] if at else inline}
            await self._api.send("POST", f"{self._pull}/reviews", review)

    async def set_resolved(self, thread: str, resolved: bool) -> None:
        await self._api.graphql(_RESOLVE % ("resolveReviewThread" if resolved else "unresolveReviewThread"), id=thread)

    async def reply(self, key: str, text: str, thread: str | None) -> None:
        conversation = f"/repos/{self._ref.repository}/issues/{self._ref.number}/comments"
        path = f"{self._pull}/comments/{int(thread)}/replies" if thread else conversation
        await self._api.send("POST", path, {"body": marked([key], text, BODY_CHARACTERS)})

    async def _all(self, kind: str, fields: str) -> AsyncIterator[Json]:
        owner, _, name = self._ref.repository.partition("/")
        page: Json = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            answer = await self._api.graphql(
                _LIST % (kind, fields), owner=owner, name=name, number=self._ref.number, after=page["endCursor"]
            )
            listed = answer["repository"]["pullRequest"]["list"]
            for node in filter(None, listed["nodes"]):
                yield node
            page = listed["pageInfo"]


def _our_keys(comment: Json) -> list[str]:
    return keys_of(comment["body"]) if comment["viewerDidAuthor"] else []


def _inline(comment: Comment, lines: Lines) -> Json:
    start = {f"start_{name}": value for name, value in _place(lines.first).items()} if lines.first != lines.last else {}
    return {"path": lines.path, "body": inline_body(comment, "suggestion"), **_place(lines.last), **start}


def _place(line: Line) -> Json:
    return {"line": line.old, "side": "LEFT"} if line.side == "removed" else {"line": line.new, "side": "RIGHT"}
