"""What a review writes in its pull request's description, and on its commit."""

from collections.abc import Callable

from council.domain.events import Ended
from council.domain.findings import Finding
from council.domain.minutes import ReviewMinutes
from council.domain.record import Record
from council.domain.shortening import clipped
from council.findings.log import score_table
from council.hosts.pull_request import SKIPPED, CommitStatus, PullRef
from council.render.markdown import bullets, joined, line, span
from council.render.words import Words
from council.settings import Settings
from council.workspace.secrets import mask

LinesUrl = Callable[[str, str, int | None, int | None], str]
"""From a commit, a path, and a first and last line."""
MOST_LISTED = 20
SHOWN_CHARACTERS = 600
UNAPPLIED = "The fix is in fix.patch, and not in this commit."
PENDING = CommitStatus(state="pending", description="The review is under way.")
UNREVIEWED = CommitStatus(state="stopped", description="Not reviewed against this base. Comment `/council review`.")
SUPERSEDED = CommitStatus(state="stopped", description="Superseded: a later push was reviewed instead.")


def pull_request_section(record: Record, lines_url: LinesUrl) -> str:
    minutes = record.minutes if isinstance(record.minutes, ReviewMinutes) else ReviewMinutes()
    standing = [finding for finding in record.findings if finding.is_standing]
    commit = [f"Commit: {minutes.commit}"] if minutes.commit else []
    outcome = f"**fail**, and {record.outcome} with the fix" if is_patched(record) else f"**{record.outcome}**"
    facts = [f"Rounds: {minutes.round}", *commit, f"Outcome: {outcome}"]
    linked_commit = None if is_patched(record) else minutes.commit
    return joined(
        " · ".join(facts),
        line(f"Narrowed to {', '.join(map(span, record.narrowed))}. The rest was not read.") * bool(record.narrowed),
        line(f"Council ({minutes.label})" if minutes.label else minutes.decision),
        line("; ".join(minutes.reasons)) if record.outcome == "unclear" else "",
        UNAPPLIED * is_patched(record),
        score_table(record, Words(record)),
        bullets(f"Missing: {seat.role} ({seat.model})" for seat in record.seats if seat.state == "missing"),
        "\n".join(_listed(finding, linked_commit, lines_url) for finding in standing[:MOST_LISTED]),
        f"And {len(standing) - MOST_LISTED} more, in the log of {span(record.id)}." * (len(standing) > MOST_LISTED),
        bullets(
            f"{span(each.id)} was {_dismissed_by([each])}: {each.title}. {clipped(each.reason, SHOWN_CHARACTERS)}"
            for each in _dismissed(record)[:MOST_LISTED]
        ),
    )


def _listed(finding: Finding, commit: str | None, lines_url: LinesUrl) -> str:
    places = ", ".join(place_link(place, commit, lines_url) for place in open_places(finding))
    rows = [
        f"- **{finding.priority}** {line(finding.title)} ({places}, {finding.state}, {span(finding.id)})",
        f"  - Why: {line(clipped(finding.why, SHOWN_CHARACTERS))}",
        f"  - Fix: {line(clipped(finding.fix, SHOWN_CHARACTERS))}" * bool(finding.fix),
    ]
    return "\n".join(filter(None, rows))


def open_places(finding: Finding) -> list[Finding]:
    return [place for place in finding.places if place.is_open][:8]


def place_link(finding: Finding, commit: str | None, lines_url: LinesUrl) -> str:
    """Lines that the change removes are not in its commit."""
    if finding.removed or not commit:
        return span(finding.place) + " (removed)" * finding.removed
    return f"[{span(finding.place)}]({lines_url(commit, finding.path, finding.line, finding.end_line)})"


def commit_status(record: Record) -> CommitStatus:
    minutes = record.minutes
    if record.status != "concluded" or not isinstance(minutes, ReviewMinutes):
        return ended_status(Ended(status=record.status, reason=record.reason))
    if is_patched(record):
        return CommitStatus(state="failed", description=UNAPPLIED)
    dismissed = [f"{len(each)} {_dismissed_by(each)}"] if (each := _dismissed(record)) else []
    return CommitStatus(
        state="passed" if record.outcome == "pass" else "failed" if record.outcome == "fail" else "unclear",
        description="; ".join([record.outcome or "", *dismissed, *minutes.reasons]),
    )


def ended_status(ended: Ended) -> CommitStatus:
    """Of a review that reached no outcome."""
    how = "refused" if ended.refused else ended.status
    return CommitStatus(
        state="unclear" if ended.status == "failed" else "stopped",
        description=f"{how.capitalize()}: {mask(ended.reason or 'no reason was given.')}"[:500],
    )


def skipped_status(reason: str) -> CommitStatus:
    return CommitStatus(state="skipped", description=SKIPPED + reason)


def linked(status: CommitStatus, settings: Settings, ref: PullRef, council: str | None) -> CommitStatus:
    """To the council's page if the service has a public address, else to the description, which has the result."""
    return status.model_copy(update={"url": (council and settings.page_of(council)) or ref.url})


def commit_of(record: Record) -> str | None:
    return record.minutes.commit if isinstance(record.minutes, ReviewMinutes) else None


def is_patched(record: Record) -> bool:
    """Then the record's outcome is that of the patched copy. A patch is only made for a confirmed finding."""
    return isinstance(record.minutes, ReviewMinutes) and bool(record.minutes.fix and record.minutes.fix.patch)


def _dismissed(record: Record) -> list[Finding]:
    return [finding for finding in record.findings if finding.state == "dismissed"]


def _dismissed_by(findings: list[Finding]) -> str:
    names = dict.fromkeys(each.by for finding in findings for each in finding.dismissals if each.by)
    return f"dismissed by {', '.join(names)}" if names else "dismissed"
