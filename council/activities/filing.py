"""What a saved council does outside itself: tracker items, comments, and its result on a pull request."""

from council.activities.dependencies import Dependencies
from council.activities.host_retries import HostRetries
from council.activities.posting import post_result
from council.domain.base import digest
from council.domain.record import Record
from council.hosts.tracker import TrackerItem
from council.hosts.tracking import open_tracker
from council.meeting.items import left_unfiled
from council.meeting.messages import Filed, Filing
from council.storage.permits import Permit, permit_for

ATTEMPTS = 5
LONGEST_WAIT_SECONDS = 300


async def file_items(deps: Dependencies, given: Filing) -> Filed:
    record, retries = given.record, HostRetries(ATTEMPTS, LONGEST_WAIT_SECONDS)
    if record.status == "concluded" and record.tracker and given.request.files_items:
        await _to_tracker(deps, record, permit_for(deps.settings, record.id, given.request.snapshot or ""), retries)
    if given.request.update_pr and given.request.pr:
        await post_result(deps, given, retries)
    items = [left_unfiled(item) if item.state == "to file" else item for item in record.items]
    return Filed(items=items, problems=retries.problems)


async def _to_tracker(deps: Dependencies, record: Record, permit: Permit, retries: HostRetries) -> None:
    tracker = open_tracker(record.tracker, deps.settings, record.project, permit.beads)
    if tracker is None:
        retries.problems.append(f"The tracker ({record.tracker}) is unavailable to this worker, so nothing was filed.")
        return
    try:
        for item in (item for item in record.items if item.state == "to file"):
            wanted = TrackerItem(**item.model_dump(include=set(TrackerItem.model_fields)))
            if id := await retries.attempt(tracker.file(wanted)):
                item.state, item.id = "filed", id
        for id in record.tracker_ids:
            text = f"The {record.format} council `{record.id}` decided: {record.decision}"
            await retries.attempt(tracker.comment(id, digest(record.id, id, length=16), text))
    finally:
        await tracker.close()
