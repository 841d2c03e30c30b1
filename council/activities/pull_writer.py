"""Makes a pull request show what the store says that it should. Whatever stands there already is left alone."""

from council.activities.dependencies import Dependencies
from council.activities.host_retries import HostRetries
from council.domain.record import Record
from council.findings.pull_comments import comments_on, findings_by_key, introduction
from council.findings.pull_request import commit_of, commit_status, is_patched, pull_request_section
from council.findings.recomputing import under_todays_dismissals
from council.hosts.code_host import CodeHost
from council.hosts.comments import Posted
from council.hosts.pull_folder import LatestReview, PullFolder
from council.hosts.pull_request import CommitStatus
from council.intake.inherited_files import Context


class PullWriter:
    """Several may write at once. So each looks at the store again afterwards, and mends what it wrote too late."""

    def __init__(self, deps: Dependencies, host: CodeHost, folder: PullFolder, retries: HostRetries) -> None:
        self._store, self._host, self._folder, self._retries = deps.store, host, folder, retries

    async def statuses(self, council: str) -> None:
        """Of the commits that this council has claimed."""
        for commit in await self._folder.claims_of(council):
            shown = None
            while (wanted := await self._status_of(commit)) and wanted != shown:
                await self._retries.attempt(self._host.set_status(commit, shown := wanted))

    async def findings(self, commenter: str | None) -> None:
        """The section and the threads. New comments are posted only if the latest review is that of `commenter`."""
        shown = None
        while (wanted := await self._latest()) and wanted != shown:
            shown, record = wanted, wanted.record
            await self._retries.attempt(self._host.write_section(pull_request_section(record, self._host.lines_url)))
            # A patched review's findings are of a copy that is not on the pull request.
            if wanted.comments and record.findings and commit_of(record) and not is_patched(record):
                await self._comments(wanted, may_post=record.id == commenter)

    async def _latest(self) -> LatestReview | None:
        if latest := await self._folder.reviewed():
            latest.record = await under_todays_dismissals(self._store, latest.record)
        return latest

    async def _status_of(self, commit: str) -> CommitStatus | None:
        claim, latest = await self._folder.deciding_claim(commit), await self._latest()
        if claim and latest and (latest.record.id, commit_of(latest.record)) == (claim.council, commit):
            return commit_status(latest.record).model_copy(update={"url": claim.status.url})
        return claim.status if claim else None

    async def _comments(self, review: LatestReview, *, may_post: bool) -> None:
        posted = await self._retries.attempt(self._host.conversation.posted())
        if posted is not None:
            if may_post:
                await self._retries.attempt(self._post(review, {each.key for each in posted}))
            await self._retries.attempt(self._resolve(review.record, posted))

    async def _post(self, review: LatestReview, posted: set[str]) -> None:
        record = review.record
        said = {finding.id for key, finding in findings_by_key(record).items() if key in posted}
        if not (new := [each for each in record.findings if each.state == "confirmed" and each.id not in said]):
            return
        pull = await self._host.fetch()
        if pull.head == commit_of(record):  # else its lines have moved, and the next round posts what still stands
            context = await self._store.council(record.id).load(review.context, Context) or Context()
            comments = comments_on(new, context.change, pull.head, self._host.lines_url)
            await self._host.conversation.post_review(pull, introduction(record, len(new)), comments)

    async def _resolve(self, record: Record, posted: list[Posted]) -> None:
        """A thread is touched only when its finding closes or returns, so a person may resolve or reopen it freely."""
        findings, closed = findings_by_key(record), dict[str, bool]()
        for each in posted:
            if each.thread and (finding := findings.get(each.key)):
                closed[each.thread] = closed.get(each.thread, True) and not finding.is_open
        resolved = {each.thread for each in posted if each.resolved}
        for thread, is_closed in closed.items():
            if is_closed != await self._folder.is_done(deed := f"resolved {thread}"):
                if is_closed != (thread in resolved):
                    await self._host.conversation.set_resolved(thread, is_closed)
                await self._folder.set_done(deed, is_closed)
