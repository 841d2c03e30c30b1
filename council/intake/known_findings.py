"""What a review or an audit knew when it began, and the entry that it leaves in the ledger for the next."""

from council.domain.base import Model
from council.domain.findings import Finding
from council.domain.minutes import ReviewMinutes
from council.domain.record import Record
from council.findings.ledgers import Ledger, Ledgers, change_of, next_entry
from council.findings.places import apart
from council.formats import SPECS
from council.storage.store import Store

KNOWN, UNLISTED = "known.json", "unlisted.json"


class Known(Model):
    """What was known when the council began. It is kept, so that a resumed council asks the same again."""

    ledger: Ledger
    dismissed: list[Finding]
    continues: bool = False
    """The ledger is that of the audit being continued, whose findings stay as they are."""
    out_of_reach: int = 0
    """Findings that the audit being continued counted, and that nobody can check any more."""


class Unlisted(Model):
    """The open findings for which a record had no room."""

    findings: list[Finding] = []


async def add_to_ledger(store: Store, record: Record) -> None:
    """A round that was halted after its verdicts counts too: halting must not be a way to lose a finding."""
    minutes = record.minutes
    if not (record.project and isinstance(minutes, ReviewMinutes) and (record.outcome or minutes.fix)):
        return
    if known := await store.council(record.id).load(KNOWN, Known):
        unlisted = await store.saved(record.id).load(UNLISTED, Unlisted) or Unlisted()
        has_rounds = SPECS[record.format].reads == "change"
        entry = next_entry(record, known.ledger, apart(unlisted.findings), keeps_open=has_rounds)
        await Ledgers(store, record.project, change_of(record)).add(entry)
