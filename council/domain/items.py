"""What a council leaves for the tracker."""

from collections.abc import Iterator

from council.domain.base import digest
from council.domain.commands import plain
from council.domain.minutes import DesignMinutes
from council.domain.record import Item, Record
from council.domain.replies.base import paragraphs


def items_of(record: Record, *, filing: bool) -> list[Item]:
    items = list({item.key: item for item in _candidates(record)}.values())
    for item in items:
        if item.state != "demoted" and record.tracker:
            item.state = "to file" if filing else left_unfiled(item).state
    return items


def left_unfiled(item: Item) -> Item:
    """Where there is a tracker, a deferral that is not in it would be forgotten, so it becomes an open question."""
    return item.model_copy(update={"state": "demoted" if item.origin == "deferred" else "unfiled"})


def _candidates(record: Record) -> Iterator[Item]:
    def key(*what: str) -> str:
        return digest(record.project, *what, length=16)

    source = f"From the {record.format} council `{record.id}`."
    if isinstance(record.minutes, DesignMinutes):
        for disagreement in record.minutes.disagreements:
            if (ruling := disagreement.ruling) and ruling.kind == "DEFER":
                yield Item(
                    key=key(record.id, disagreement.id),
                    origin="deferred",
                    title=disagreement.topic,
                    body=paragraphs(ruling.ruling, ruling.rationale, ("Revisit when", ruling.condition), source),
                    state="unfiled" if ruling.condition else "demoted",
                )
        for matter in record.minutes.out_of_scope:
            body = paragraphs(matter.why, source)
            yield Item(key=key(plain(matter.title)), origin="out-of-scope", title=matter.title, body=body, priority=3)
    if record.format == "audit":
        for finding in record.findings:
            if finding.state == "confirmed":
                fix = (f"Fix ({finding.size})", finding.fix)
                yield Item(
                    key=key(finding.id),
                    origin="finding",
                    finding=finding.id,
                    title=finding.title,
                    body=paragraphs(f"{finding.place} ({finding.id})", finding.why, fix, source),
                    type=finding.type,
                    priority=int(finding.priority[1]),
                )
