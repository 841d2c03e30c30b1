"""The activities that write to a pull request."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus, WorkflowFailureError
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory, WorkflowAlreadyStartedError

from council.activities.dependencies import Dependencies
from council.activities.host_retries import HostRetries
from council.activities.pull_writer import PullWriter
from council.activities.sweeping import latest_run
from council.domain import names
from council.domain.errors import Unreachable
from council.domain.events import Ended
from council.domain.record import Record
from council.findings.pull_comments import answer_text
from council.findings.pull_request import PENDING, SUPERSEDED, commit_status, ended_status, linked, pull_request_section
from council.hosts.code_host import CodeHost
from council.hosts.pull_folder import Claim, LatestReview, PullFolder
from council.hosts.pull_request import PullRef
from council.hosts.registry import open_host, parse_pull, serves, unserved
from council.intake.packing import context_name
from council.meeting.messages import Filing, Place
from council.meeting.pull_messages import Begun, CommentReply, PullUpdate, Unfinished, Written, update_id
from council.workspace.secrets import mask

logger = logging.getLogger("council.worker")
PATIENT_ATTEMPTS = 300
"""At five minutes apart, about a day."""
UNSTORED = Ended(status="failed", reason="The store was out of reach when the review ended.")


async def show_pending(deps: Dependencies, given: Begun) -> Written:
    """One attempt: the review does not wait for a host or a store that cannot take its status."""
    ref, council, retries = parse_pull(given.pr), given.place.council, HostRetries(1, 0)
    if not _may_write(deps, ref, given.place):
        return Written()
    folder = PullFolder(deps.store, ref)
    async with open_host(ref) as host:
        with suppress(Unreachable):
            commit = given.commit
            if commit is None and not await folder.pending_claims_of(council):  # else the webhook has named it
                commit = pull.head if (pull := await retries.attempt(host.fetch())) else None
            if commit:
                status = linked(PENDING, deps.settings, ref, council)
                await folder.claim(commit, Claim(council=council, since=given.since, status=status))
            await PullWriter(deps, host, folder, retries).statuses(council)
    return Written(problems=retries.problems)


async def show_unfinished(deps: Dependencies, given: Unfinished) -> Written:
    """One attempt, since a person may be waiting for the halt."""
    ref, retries = parse_pull(given.pr), HostRetries(1, 0)
    async with _closing(deps, ref, given.council, given.ended, retries) as writer:
        await _end_claims(deps, ref, given.council, given.ended)
        await writer.statuses(given.council)
    return Written(problems=retries.problems)


async def post_result(deps: Dependencies, given: Filing, retries: HostRetries) -> None:
    """Of a review that has concluded or failed."""
    record, request, ref = given.record, given.request, parse_pull(given.request.pr or "")
    if not _may_write(deps, ref, Place(council=record.id, snapshot=request.snapshot or "")):
        retries.problems.append(f"{ref.repository} is unavailable to this worker, so {ref} was not updated.")
    elif not record.narrowed:
        async with _closing(deps, ref, record.id, UNSTORED, retries) as writer:
            await _keep_result(deps, ref, given)
            if record.status == "concluded":
                await writer.findings(commenter=record.id)
            await writer.statuses(record.id)
    elif record.status == "concluded":  # it says nothing of the whole commit, so it sets no status and closes no thread
        async with open_host(ref) as host:
            await retries.attempt(host.write_section(pull_request_section(record, host.lines_url)))


async def update_pull_request(deps: Dependencies, given: PullUpdate) -> Written:
    """It writes only what an allowed review has left in the store, and replies only in a served repository."""
    ref, retries = parse_pull(given.pr), HostRetries(PATIENT_ATTEMPTS, 24 * 3600)
    if given.reply and not serves(deps.settings, ref):
        raise unserved(ref)
    async with open_host(ref) as host:
        if given.reply:
            await retries.attempt(_reply(host, given.reply))
        if given.council:
            if given.ended and not await _has_run_again(given.council, given.run):
                await _end_claims(deps, ref, given.council, given.ended)
            writer = PullWriter(deps, host, folder := PullFolder(deps.store, ref), retries)
            latest = await folder.reviewed()  # a dismissal made in an earlier round counts for this one too
            for council in {given.council, latest.record.id if latest else given.council}:
                await writer.statuses(council)
            await writer.findings(commenter=given.council if given.may_comment else None)
    for problem in retries.problems:
        logger.warning("%s was not updated: %s", ref, problem)
    return Written(problems=retries.problems)


async def read_answer(reply: CommentReply) -> CommentReply:
    """It is tried again until the council has ended. Waiting here would hold a slot that the council needs."""
    council = activity.client().get_workflow_handle(reply.answer_of or "", result_type=Record)
    if (await council.describe()).status == WorkflowExecutionStatus.RUNNING:
        delay = timedelta(seconds=min(10, activity.info().attempt / 2))
        raise ApplicationError("No answer yet.", next_retry_delay=delay, category=ApplicationErrorCategory.BENIGN)
    try:
        record: Record = await council.result()
    except WorkflowFailureError as error:
        record = Record(id=council.id, status="failed", reason=str(error.cause))
    return reply.model_copy(update={"text": answer_text(record)})


async def start_update(deps: Dependencies, client: Client, key: str, update: PullUpdate) -> None:
    """Unless the update with this key is running already."""
    queue = deps.settings.task_queue
    with suppress(WorkflowAlreadyStartedError):
        await client.start_workflow(names.PULL_REQUEST_WORKFLOW, update, id=update_id(key), task_queue=queue)


async def _has_run_again(council: str, run: str | None) -> bool:
    latest = await latest_run(activity.client(), council) if run is not None else None
    return latest is not None and latest.run_id != run


def _may_write(deps: Dependencies, ref: PullRef, place: Place) -> bool:
    return serves(deps.settings, ref) or deps.permit(place).repository == ref.repository


async def _keep_result(deps: Dependencies, ref: PullRef, given: Filing) -> None:
    record, request, folder = given.record, given.request, PullFolder(deps.store, ref)
    if record.status == "concluded":
        lean = record.model_copy(update={"turns": [], "conversation": [], "log": None})
        await folder.keep_if_latest(
            LatestReview(record=lean, context=context_name(request), comments=bool(request.comments))
        )
    claims = await folder.claims_of(record.id)
    if given.commit:
        claims.setdefault(given.commit, Claim(council=record.id, since=record.started, status=PENDING))
    for commit, claim in claims.items():  # it reads the newest push, which may be a later one than it was started for
        status = commit_status(record) if commit == given.commit else SUPERSEDED
        claim.status = linked(status, deps.settings, ref, record.id)
        await folder.claim(commit, claim)


async def _end_claims(deps: Dependencies, ref: PullRef, council: str, ended: Ended) -> None:
    folder = PullFolder(deps.store, ref)
    for commit, claim in (await folder.pending_claims_of(council)).items():
        claim.status = linked(ended_status(ended), deps.settings, ref, council)
        await folder.claim(commit, claim)


@asynccontextmanager
async def _closing(
    deps: Dependencies, ref: PullRef, council: str, unstored: Ended, retries: HostRetries
) -> AsyncIterator[PullWriter]:
    """What the host or the store cannot take now is left to a workflow of its own, so that the council can end."""
    update = PullUpdate(pr=ref.url, council=council, may_comment=True)
    try:
        async with open_host(ref) as host:
            yield PullWriter(deps, host, PullFolder(deps.store, ref), retries)
    except Unreachable as error:
        if activity.info().attempt < retries.attempts:
            raise
        update.ended, update.run = unstored, activity.info().workflow_run_id
        retries.problems.append(str(error))
    if retries.may_work_later or update.ended:
        await start_update(deps, activity.client(), council, update)
        retries.problems.append(f"A worker goes on trying to update {ref}.")


async def _reply(host: CodeHost, reply: CommentReply) -> None:
    if all(posted.key != reply.key for posted in await host.conversation.posted()):
        await host.conversation.reply(reply.key, mask(reply.text), reply.thread)
