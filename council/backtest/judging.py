"""Lists a review's findings for a judge who cannot tell whose they are, and scores the case from the verdict."""

from collections.abc import Mapping, Sequence

from council.backtest.messages import Matches
from council.domain.backtest import CaseScore, Judgment, Reading
from council.domain.base import digest
from council.domain.cost import Cost
from council.domain.fences import fenced
from council.domain.findings import Finding
from council.domain.record import Record
from council.domain.shortening import cut
from council.findings.replies import Raised

WHY_CHARACTERS = 900
Reports = Mapping[str, Sequence[Raised]]
"""By member, as each wrote them. The record's findings are merged, and would lend one member another's words."""


def labelled(record: Record, reports: Reports) -> dict[str, Raised | Finding]:
    """Each once, in an order that follows from its words alone."""
    pooled = [place for finding in record.findings for place in finding.places]
    every: list[Raised | Finding] = [*pooled, *(each for own in reports.values() for each in own)]
    distinct = {_key(each): each for each in every}
    return {f"F{number}": distinct[key] for number, key in enumerate(sorted(distinct), 1)}


def blind_list(findings: Mapping[str, Raised | Finding]) -> str:
    texts = (
        f"{label}. {each.title}\n{each.path}:{each.line or '?'}\n"
        f"{cut(each.quote, 400)}\n{cut(each.why, WHY_CHARACTERS)}"
        for label, each in findings.items()
    )
    return fenced("the review's findings", "\n\n".join(texts) or "There are none.")


def score(record: Record, reports: Reports, verdict: Matches | None) -> CaseScore:
    """With no `verdict`, it is a clean change."""
    threshold, findings = record.fail_on or "P1", labelled(record, reports)
    matched = [findings[label] for label in dict.fromkeys(verdict.matches if verdict else ()) if label in findings]
    keys, titles = {*map(_key, matched)}, list(dict.fromkeys(each.title for each in matched))

    def alone(member: str) -> Reading:
        own = [each for each in reports[member] if verdict is None or _key(each) in keys]
        cost = sum((turn.cost for turn in record.turns if turn.seat == member and turn.phase == "reading"), Cost())
        return Reading(caught=bool(verdict and own), blocked=any(f.priority <= threshold for f in own), cost=cost)

    members = {member: alone(member) for member in reports}
    if verdict is None:  # `unclear` stops a merge too, and must not count as a clean pass
        council = Reading(blocked=record.outcome != "pass", cost=record.cost)
        return CaseScore(outcome=record.outcome, members=members, council=council)
    # A merged finding shows the titles of the reports that it took in.
    standing = [
        finding
        for finding in record.findings
        if finding.is_open
        if any(place.is_open and (_key(place) in keys or {*place.also} & {*titles}) for place in finding.places)
    ]
    blocks = any(finding.state == "confirmed" and finding.priority <= threshold for finding in standing)
    return CaseScore(
        outcome=record.outcome,
        members=members,
        council=Reading(caught=bool(standing), blocked=blocks, cost=record.cost),
        judgment=Judgment(has_defect=verdict.has_defect, defect=verdict.defect, why=verdict.why, matches=titles),
    )


def _key(finding: Raised | Finding) -> str:
    return digest(finding.title, finding.why[:300])
