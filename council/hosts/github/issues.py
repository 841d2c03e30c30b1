"""GitHub Issues as a tracker."""

import asyncio
import re
from urllib.parse import quote

from council.domain.base import Json
from council.domain.errors import BadInput
from council.domain.pack import Source
from council.hosts.comments import marked
from council.hosts.errors import HostError
from council.hosts.github.api import BODY_CHARACTERS, REPOSITORY, GitHubApi
from council.hosts.harmless import harmless
from council.hosts.tracker import MOST_NAMED, MOST_READY, Recalled, TrackerItem, source

_TITLE_CHARACTERS = 128  # GitHub allows 256, and `harmless` may lengthen a title
_MARK = re.compile(r"<!-- council:(\S+) -->")


class GitHubIssues:
    """Ids look like `#12`. A hidden first line holds an item's key, since labels need more than the right to file."""

    def __init__(self, api: GitHubApi, repository: str) -> None:
        if not re.fullmatch(REPOSITORY, repository, re.A):
            raise BadInput(f"`{repository}` is not a GitHub repository. Write owner/name.")
        self._api = api
        self._repository = repository
        self._issues = f"/repos/{repository}/issues"
        self._filed: dict[str, int] = {}
        self._newest_seen = 0
        self._writing = asyncio.Lock()

    async def file(self, item: TrackerItem) -> str:
        async with self._writing:
            await self._catch_up()
            key = next((key for key in (item.key, *item.other_keys) if key in self._filed), item.key)
            if key not in self._filed:
                issue = {
                    "title": harmless(item.headline(_TITLE_CHARACTERS)),
                    "body": marked([item.key], item.body, BODY_CHARACTERS),
                    "labels": ["council", item.type, f"P{item.priority}"],
                }
                self._filed[key] = (await self._api.send("POST", self._issues, issue))["number"]
            return f"#{self._filed[key]}"

    async def _catch_up(self) -> None:
        """Reads the keys of issues not seen yet. The list is current, whereas the search index lags behind."""
        newest = self._newest_seen
        async for issue in self._api.pages(self._issues, state="all", sort="created", direction="desc"):
            if issue["number"] <= self._newest_seen:
                break
            newest = max(newest, issue["number"])
            if "pull_request" not in issue and (key := _key_of(issue)):
                self._filed[key] = issue["number"]
        self._newest_seen = newest

    async def comment(self, item_id: str, key: str, text: str) -> None:
        if not re.fullmatch(r"#?[0-9]+", item_id):
            raise HostError(f"`{item_id}` is not a GitHub issue. Write its number, such as #12.")
        path = f"{self._issues}/{item_id.lstrip('#')}/comments"
        async with self._writing:
            if quote(key) not in [_key_of(comment) async for comment in self._api.pages(path)]:
                await self._api.send("POST", path, {"body": marked([quote(key)], text, BODY_CHARACTERS)})

    async def recall(self, request_text: str) -> Recalled:
        own = re.escape(self._repository)
        mentions = rf"(?:(?<![\w/&-])(?:{own})?#|\bGH-|\bissue |/{own}/issues/)([1-9][0-9]{{0,8}})\b"
        recalled = Recalled()
        for number in list(dict.fromkeys(re.findall(mentions, request_text, re.I | re.A)))[:MOST_NAMED]:
            try:
                issue = await self._api.get(f"{self._issues}/{number}")
            except HostError as error:
                if error.status in (404, 410):
                    continue
                raise
            if "pull_request" not in issue:
                recalled.named.append(f"#{number}")
                recalled.sources.append(_whole(issue))
        recent = await self._api.get(self._issues, state="open", sort="updated", per_page=100)
        ready = [i for i in recent if "pull_request" not in i and f"#{i['number']}" not in recalled.named]
        if ready:
            listing = "\n".join(f"#{issue['number']} {issue['title']}" for issue in ready[:MOST_READY])
            recalled.sources.append(source("Open GitHub issues", listing))
        return recalled

    async def close(self) -> None:
        await self._api.close()


def _key_of(entry: Json) -> str | None:
    """Only the first mark counts, so that text which quotes another cannot stand in for that item."""
    found = _MARK.search(entry.get("body") or "")
    return found[1] if found else None


def _whole(issue: Json) -> Source:
    body = _MARK.sub("", issue.get("body") or "").replace("\r\n", "\n").strip()
    return source(f"GitHub issue #{issue['number']}", f"{issue['title']} ({issue['state']})\n\n{body}")
