"""What the store keeps of a pull request: what should stand on it, and what has been done about it."""

from datetime import datetime

from council.domain.base import Model, digest
from council.domain.record import Record
from council.hosts.code_host import CodeHost
from council.hosts.pull_request import SKIPPED, CommitStatus, PullRef
from council.storage.store import Store, StoreFolder


class Claim(Model):
    """The status that one council wants on one commit. Each writes only its own, so none can erase another."""

    council: str
    since: datetime
    status: CommitStatus


class LatestReview(Model):
    """The latest review that concluded and was to be written to the pull request."""

    record: Record
    context: str
    """Where its council keeps the diff."""
    comments: bool = False


def shown_pending(store: Store) -> StoreFolder:
    """For each council that has lately set a status to pending, its pull request's URL."""
    return store.under("pulls/pending")


class PullFolder:
    def __init__(self, store: Store, ref: PullRef) -> None:
        self._folder = store.under(f"pulls/{digest(ref.host, ref.repository.lower(), ref.number)}")
        self._claims, self._reviews = self._folder.under("statuses"), self._folder.under("reviewed")
        self._pending, self._url = shown_pending(store), ref.url

    async def claim(self, commit: str, claim: Claim) -> None:
        if claim.status.state == "pending":
            await self._pending.put(claim.council, self._url)
        await self._claims.put(f"{commit}/{claim.council}", claim)

    async def is_reviewed_elsewhere(self, commit: str, host: CodeHost) -> bool:
        """A status belongs to the commit, which may head several pull requests. Only the host knows of them all."""
        links = {link for text, link in await host.status_history(commit) if not text.startswith(SKIPPED)}
        return bool(links - {self._url, *(claim.status.url for claim in await self._claims_on(commit))})

    async def claims_of(self, council: str) -> dict[str, Claim]:
        """By commit."""
        names = [name for name in await self._claims.dates() if name.endswith(f"/{council}")]
        return {name.partition("/")[0]: claim for name in names if (claim := await self._claims.load(name, Claim))}

    async def pending_claims_of(self, council: str) -> dict[str, Claim]:
        claims = await self.claims_of(council)
        return {commit: claim for commit, claim in claims.items() if claim.status.state == "pending"}

    async def deciding_claim(self, commit: str) -> Claim | None:
        """That of the council which began last, whichever ends last."""
        return max(await self._claims_on(commit), key=lambda claim: (claim.since, claim.council), default=None)

    async def _claims_on(self, commit: str) -> list[Claim]:
        return [*map(Claim.model_validate_json, (await self._claims.under(commit).contents()).values())]

    async def reviewed(self) -> LatestReview | None:
        gone = None
        while (name := max(await self._reviews.dates(), default=None)) and name != gone:
            if latest := await self._reviews.load(name, LatestReview):
                return latest
            gone = name  # a later one has just taken its place
        return None

    async def keep_if_latest(self, review: LatestReview) -> None:
        """Each has a name of its own, in order of their starts, so that a slow one cannot overwrite a later one."""
        await self._reviews.put(f"{review.record.started.timestamp():017.6f}-{review.record.id}.json", review)
        for name in sorted(await self._reviews.dates())[:-1]:
            await self._reviews.delete(name)

    async def is_done(self, deed: str) -> bool:
        return await self._folder.get(f"done/{digest(deed)}") is not None

    async def set_done(self, deed: str, done: bool = True) -> None:
        name = f"done/{digest(deed)}"
        await (self._folder.put(name, deed) if done else self._folder.delete(name))
