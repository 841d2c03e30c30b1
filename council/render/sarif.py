"""A review's or an audit's findings as SARIF 2.1.0, for code scanning and editors."""

import json
import re
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import quote

from council.domain.base import Json
from council.domain.findings import Finding
from council.domain.minutes import ReviewMinutes
from council.domain.patched import only_patched
from council.domain.record import Record
from council.domain.unread import is_unread
from council.render.markdown import joined, printable

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
NO_VERDICT = "no-verdict"
_NO_FILE = ".council.toml"
"""GitHub refuses a result that has no location. The file need not exist."""


class SarifRule(NamedTuple):
    level: str
    meaning: str
    advice: str


_CHECK = "Language models raised it, so check it against the code. If it is wrong, `council dismiss` remembers that."
RULES = {
    "P0": SarifRule("error", "A security hole, data loss, corrupted state or a broken build", f"Fix it now. {_CHECK}"),
    "P1": SarifRule(
        "error",
        "It breaks what worked, gives a wrong result, "
        "or is a major fault in reliability, performance, architecture or documentation",
        f"Fix it before the next merge. {_CHECK}",
    ),
    "P2": SarifRule("warning", "Worth fixing, but nothing that worked fails", f"Fix it when you can. {_CHECK}"),
    NO_VERDICT: SarifRule(
        "error",
        "Council could not tell whether this code is sound",
        "Having no findings means nothing here. Remove the cause that the message names, and run it again.",
    ),
}


def render_sarif(record: Record) -> str:
    """Confirmed and unverified findings alone: code scanning raises an alert for every result that it is given."""
    doubts = [doubt for doubt in (*getattr(record.minutes, "reasons", []), record.incomplete, record.reason) if doubt]
    fix = record.minutes.fix if isinstance(record.minutes, ReviewMinutes) else None
    patched = only_patched(record) | set(fix.confirmed if fix and fix.patch else ())
    results = [_result(*places) for finding in record.findings if (places := _standing(finding, patched))]
    is_green = not fix or all(check.passed for check in fix.checks)
    is_explained = is_green and any(each["properties"]["state"] == "confirmed" for each in results)
    if record.status != "concluded" or not (record.outcome == "pass" or (record.outcome == "fail" and is_explained)):
        results.insert(0, _no_verdict(record, doubts))
    notes = [f"Narrowed to {', '.join(record.narrowed)}. The rest was not read."] if record.narrowed else []
    # An upload closes the alerts of its category that it lacks, and a narrowed review has not looked for them.
    category = f"{record.format}-narrowed" if record.narrowed else record.format
    run = {
        "tool": {"driver": {"name": "council", "version": version("durable-council"), "rules": [*map(_rule, RULES)]}},
        "automationDetails": {"id": f"council/{category}/{record.id}"},
        "invocations": [
            {
                "executionSuccessful": True,  # GitHub rejects the whole file otherwise
                "toolExecutionNotifications": [{"message": _message(text)} for text in notes + doubts],
            }
        ],
        "results": results,
        "properties": {"outcome": record.outcome, "narrowed": record.narrowed},
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1, ensure_ascii=False) + "\n"


def _standing(finding: Finding, patched: set[str]) -> list[Finding]:
    """Its places in the code as it is, which still has what only `fix.patch` mends. The gravest comes first."""
    places = [
        place.model_copy(update={"state": "confirmed"}) if place.id in patched and place.state != "dismissed" else place
        for place in finding.places
    ]
    standing = [place for place in places if place.is_standing]
    return sorted(standing, key=lambda place: (place.state != "confirmed", place.priority))


def _rule(id: str) -> Json:
    rule = RULES[id]
    return {
        "id": id,
        "shortDescription": {"text": rule.meaning},
        "fullDescription": {"text": f"{rule.meaning}. {rule.advice}"},
        "help": {"text": rule.advice, "markdown": rule.advice},
        "defaultConfiguration": {"level": rule.level},
    }


def _result(finding: Finding, *others: Finding) -> Json:
    removed = f"About removed lines:\n{finding.quote}" if finding.removed else ""
    message = _message(joined(finding.title, finding.why, removed, finding.fix and f"Fix: {finding.fix}"))
    # GitHub shows a related location only where the message links to it.
    links = [f"[{_link_text(place.place)}]({number})" for number, place in enumerate(others, 1)]
    return {
        "ruleId": finding.priority,
        "ruleIndex": list(RULES).index(finding.priority),
        "level": RULES[finding.priority].level if finding.state == "confirmed" else "warning",
        "message": {"text": joined(message["text"], f"Also at {', '.join(links)}." if links else "")},
        "locations": [_location_of(finding)],
        "relatedLocations": [
            {"id": number, "message": _message(place.title)} | _location_of(place)
            for number, place in enumerate(others, 1)
        ],
        "partialFingerprints": {"councilFinding/v1": finding.group or finding.id},
        "properties": finding.model_dump(include={"id", "state", "type", "concern", "finders", "checked_by"}),
    }


def _no_verdict(record: Record, doubts: list[str]) -> Json:
    """A run that could not tell must not look like a clean one."""
    paths = [file.path for file in sorted(record.files, key=lambda file: not is_unread(file))]
    standing = record.outcome if record.status == "concluded" else record.status
    opening = "failed" if standing == "fail" else f"has no verdict: it is {standing}"
    return {
        "ruleId": NO_VERDICT,
        "ruleIndex": list(RULES).index(NO_VERDICT),
        "level": RULES[NO_VERDICT].level,
        "message": _message(joined(f"This {record.format} {opening}.", *doubts)),
        "locations": [_location(next(iter(paths), ""), {"startLine": 1})],
        "partialFingerprints": {"councilFinding/v1": NO_VERDICT},
    }


def _location_of(finding: Finding) -> Json:
    if not finding.line or finding.removed:  # removed lines are gone, so this is only near where they stood
        return _location(finding.path, {"startLine": finding.line or 1})
    end = max(finding.line, finding.end_line or 0)
    return _location(finding.path, {"startLine": finding.line, "endLine": end, "snippet": {"text": finding.quote}})


def _location(path: str, region: Json) -> Json:
    file = {"uri": quote(path.lstrip("/")) or _NO_FILE, "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": file, "region": region}}


def _link_text(text: str) -> str:
    return re.sub(r"[][\\]", r"\\\g<0>", printable(text))


def _message(text: str) -> Json:
    """In a SARIF message, `[text](target)` is a link."""
    return {"text": printable(text).replace("](", "\\](")}
