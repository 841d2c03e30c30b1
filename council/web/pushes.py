"""One review at a time for each pull request, however late, often or out of order its pushes are delivered."""

import logging
from datetime import UTC, datetime

from pydantic import AwareDatetime, Field

from council.client import Councils
from council.domain.base import Json, Model, digest
from council.domain.errors import CouncilError, Unreachable
from council.domain.events import Ended
from council.domain.record import Record
from council.domain.request import Request
from council.findings.pull_request import PENDING, UNREVIEWED, commit_of, ended_status, linked, skipped_status
from council.hosts.errors import HostError
from council.hosts.events import Push
from council.hosts.pull_folder import Claim, PullFolder
from council.hosts.pull_request import CommitStatus, PullRef, PullRequest
from council.hosts.registry import open_host, settings_for
from council.storage.store import Store, StoreFolder
from council.web.admission import Admission, record_of
from council.web.background import Background
from council.workspace.git import normalise_origin

logger = logging.getLogger(__name__)
HALT_SECONDS = 2


class Delivered(Model):
    started: bool = False
    id: str | None = Field(None, description="The council that reviews this pull request, or answers the comment.")
    reason: str = ""


def council_id(push: Push) -> str:
    """The same for each delivery of this push, and new if a later push returns to the same commit."""
    besides = () if push.cause == "commits" else (push.cause, push.target_branch)
    return f"pr-{push.ref.number}-{digest(push.ref.repository.lower(), push.head, push.at, *besides, length=16)}"


class LatestPush(Model):
    """What the store keeps of a pull request's newest push."""

    council: str
    head: str
    at: AwareDatetime | None = None
    before: str | None = None
    target_branch: str | None = None
    skipped: bool = False
    requested: bool = False
    """Someone asked for a review of this commit, so it is no longer skipped."""

    def is_after(self, push: Push) -> bool:
        if self.at and push.at and self.at != push.at:
            return self.at > push.at
        return self.before == push.head != self.head

    def has_base_of(self, push: Push) -> bool:
        return self.target_branch == push.target_branch if self.target_branch else push.cause != "base"


class Pushes:
    """Of one pull request. The caller holds its lock."""

    def __init__(
        self, councils: Councils, admission: Admission, background: Background, store: Store, ref: PullRef, fields: Json
    ) -> None:
        self._councils, self._admission, self._background, self._ref = councils, admission, background, ref
        self._project: StoreFolder = store.project(normalise_origin(ref.repository_url) or ref.repository)
        self._name, self._folder = f"pulls/{ref.number}.json", PullFolder(store, ref)
        own = settings_for(councils.settings, ref).model_dump(include={"update_pr", "comments"})
        self._request = Request.checked(own | fields | {"format": "review", "pr": ref.url, "unattended": True})

    @property
    def writes(self) -> bool:
        return self._request.update_pr

    async def review(self, push: Push, why_skipped: str | None) -> Delivered:
        id, (latest, earlier) = council_id(push), await self._latest()
        if latest and latest.is_after(push):
            return Delivered(id=latest.council, reason="A later push has been delivered.")
        now = LatestPush(council=id, **push.model_dump(include={"head", "at", "before", "target_branch"}))
        same = latest if latest and latest.head == push.head else None
        now.requested = bool(same and same.requested)
        if why_skipped and not now.requested:
            # Once for a commit, or a label would undo a review that has been started through another door since.
            if not (same and same.skipped):
                await self._skip(now, earlier, why_skipped)
            return Delivered(reason=f"It is skipped: {why_skipped}")
        if push.cause == "labels" and not (latest and latest.skipped):
            return Delivered(reason="Its labels change nothing.")
        own = await record_of(self._councils, id)
        deleted = own is None and latest is not None and latest.council == id and not latest.skipped
        if deleted or (own and not own.refused):  # a refusal cost nothing, and a redelivery tries again
            return Delivered(id=id, reason="This push has been delivered before.")
        if latest and earlier and latest.has_base_of(push) and _covers(earlier, latest, push.head):
            await self._project.put(self._name, now.model_copy(update={"council": earlier.id}))
            return Delivered(id=earlier.id, reason="This commit has its review.")
        return await self._start(now, earlier, push.sender)

    async def review_again(self, pull: PullRequest, id: str, sender: str) -> Delivered:
        """Whether or not its commit has had a review."""
        latest, earlier = await self._latest()
        same = latest if latest and latest.head == pull.head else LatestPush(council=id, head=pull.head)
        if earlier and earlier.is_open and same is latest and same.target_branch in (None, pull.target_branch):
            return Delivered(id=earlier.id, reason="A review of this commit is under way.")
        # The time stays, so that the delivery of an earlier push is still known to be late.
        fields = {"council": id, "at": latest and latest.at, "target_branch": pull.target_branch}
        return await self._start(
            same.model_copy(update=fields | {"skipped": False, "requested": True}), earlier, sender
        )

    async def await_command(self, push: Push) -> None:
        """Of a push that starts no review. A status that its commit got for another diff must not let it merge."""
        latest = await self._project.load(self._name, LatestPush)
        if not (latest and latest.head == push.head and latest.has_base_of(push)):
            status = linked(UNREVIEWED, self._councils.settings, self._ref, None)
            await self._folder.claim(push.head, Claim(council="unreviewed", since=datetime.now(UTC), status=status))
            async with open_host(self._ref) as host:
                await host.set_status(push.head, status)

    async def halt(self, reason: str) -> Record | None:
        """The review that was open, if one was."""
        _, earlier = await self._latest()
        return earlier if await self._halt(earlier, reason) else None

    async def _latest(self) -> tuple[LatestPush | None, Record | None]:
        latest = await self._project.load(self._name, LatestPush)
        return latest, await record_of(self._councils, latest.council) if latest and not latest.skipped else None

    async def _start(self, now: LatestPush, earlier: Record | None, sender: str | None) -> Delivered:
        request = self._request.model_copy(update={"requested_by": sender or None})
        await self._show(now, PENDING)
        replaces = await self._halt(earlier, f"It was superseded. {now.council} reviews the pull request as it is now.")
        try:
            council = await (self._admission.replace if replaces else self._admission.start)(request, now.council)
        except CouncilError as error:
            await self._show(now, ended_status(Ended(status="failed", refused=True, reason=str(error))))
            raise
        await self._project.put(self._name, now)
        return Delivered(started=not council.joined, id=council.id, reason=f"It reviews {self._ref}.")

    async def _skip(self, now: LatestPush, earlier: Record | None, why: str) -> None:
        # Done once, or a redelivery would undo a review that has begun since.
        if not await self._folder.is_done(deed := f"skipped {now.council}"):
            skip = now.model_copy(update={"council": f"{now.council}-skipped", "skipped": True})
            # Or a second pull request, to a branch that is skipped, would turn the first one green.
            if self.writes and not await self._is_reviewed_elsewhere(now.head):
                await self._show(skip, skipped_status(why))
            await self._halt(earlier, f"The pull request is skipped: {why}")
            await self._project.put(self._name, skip)
            await self._folder.set_done(deed)

    async def _is_reviewed_elsewhere(self, commit: str) -> bool:
        try:
            async with open_host(self._ref) as host:
                return await self._folder.is_reviewed_elsewhere(commit, host)
        except HostError as error:
            raise Unreachable(f"{error} Have the event delivered again.") from None

    async def _halt(self, review: Record | None, reason: str) -> bool:
        if not (review and review.is_open):
            return False
        stale = await self._councils.get(review.id, exact=True)
        # One that is about to conclude gets a moment to save its ledger. With no worker, the halt is queued.
        await self._background.within(HALT_SECONDS, stale.halt(reason))
        return True

    async def _show(self, push: LatestPush, status: CommitStatus) -> None:
        """At once, though no worker may be free. If this process cannot, a worker does."""
        if not self.writes:
            return
        has_council = status.state == "pending"
        status = linked(status, self._councils.settings, self._ref, push.council if has_council else None)
        await self._folder.claim(push.head, Claim(council=push.council, since=datetime.now(UTC), status=status))
        try:
            async with open_host(self._ref) as host:
                await host.set_status(push.head, status)
        except CouncilError as error:
            logger.warning("The status of %s is left to a worker: %s", self._ref, error)
            if not has_council:
                await self._councils.pull_updates.refresh(self._ref.url, push.council)


def _covers(review: Record, latest: LatestPush, head: str) -> bool:
    """A worker reads the pull request as it is by then, which may be a push ahead of the delivery."""
    return (commit_of(review) or latest.head) == head and (review.is_open or review.status == "concluded")
