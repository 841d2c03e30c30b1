"""One fault may show in several places. A record lists it once; ledgers and outcomes go place by place."""

from collections import defaultdict
from collections.abc import Iterable

from council.domain.findings import Finding

STATE_ORDER = ("confirmed", "unverified", "unanchored", "fixed", "withdrawn", "dismissed", "refuted")


def apart(findings: Iterable[Finding]) -> list[Finding]:
    """A finding for each place."""
    return [place.model_copy(update={"absorbed": []}) for finding in findings for place in finding.places]


def together(places: Iterable[Finding]) -> list[Finding]:
    """A finding for each fault, ranked. It is led by its gravest place that stands."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for place in sorted(apart(places), key=lambda f: (_standing(f), f.priority, f.id != f.group, f.path, f.id)):
        group = groups[place.group or place.id]
        # An open place is never shown under a milder one.
        if lead := next((each for each in group if not place.is_open or each.priority <= place.priority), None):
            lead.absorbed = [*lead.absorbed, place]
            lead.finders = list(dict.fromkeys(lead.finders + place.finders))
        else:
            group.append(place)
    return ranked(finding for group in groups.values() for finding in group)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    def key(f: Finding) -> tuple[object, ...]:
        return max(1, _standing(f)), f.priority, -len(f.finders), f.path, f.line or 0, f.id

    return sorted(findings, key=key)


def _standing(finding: Finding) -> int:
    return STATE_ORDER.index(finding.state)
