"""A finished review, as it stands after what people have dismissed since."""

from council.domain.minutes import ReviewMinutes
from council.domain.record import Record
from council.findings.dismissals import DismissalEntry, Dismissals, carried_by, in_force, with_dismissals
from council.findings.ledgers import change_of
from council.findings.outcome import standing_of
from council.findings.places import apart, together
from council.storage.store import Store


async def under_todays_dismissals(store: Store, record: Record) -> Record:
    """A copy whose findings, outcome and reasons follow all dismissals and undoings since it ended."""
    if not (record.project and record.findings):
        return record
    return under_dismissals(record, await Dismissals(store, record.project).entries())


def under_dismissals(record: Record, stored: list[DismissalEntry]) -> Record:
    """`stored`: all entries of the record's project."""
    if not (record.findings and isinstance(record.minutes, ReviewMinutes)):
        return record
    change = change_of(record)
    entries = in_force(stored, carried_by(record.findings, change), change)
    findings = together(with_dismissals(apart(record.findings), entries, change))
    today = record.model_copy(update={"findings": findings})
    if record.outcome:
        today.outcome, reasons = standing_of(findings, record.minutes, record.seats)
        today.minutes = record.minutes.model_copy(update={"reasons": reasons})
    return today
