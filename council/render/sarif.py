"""A review's or an audit's findings as SARIF 2.1.0, for code scanning and editors."""

import json
from importlib.metadata import version
from urllib.parse import quote

from council.domain.base import Json
from council.domain.findings import Finding
from council.domain.record import Record
from council.render.markdown import joined, printable

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
RULES = {
    "P0": ("error", "A security hole, data loss, corrupted state or a broken build"),
    "P1": ("error", "A major fault in reliability, performance, architecture or documentation"),
    "P2": ("warning", "Worth fixing, and not urgent"),
}


def render_sarif(record: Record) -> str:
    """Confirmed and unverified findings alone: code scanning raises an alert for every result that it is given."""
    rules = [
        {"id": priority, "shortDescription": {"text": meaning}, "defaultConfiguration": {"level": level}}
        for priority, (level, meaning) in RULES.items()
    ]
    doubts = [*getattr(record.minutes, "reasons", []), record.incomplete, record.reason]
    run = {
        "tool": {"driver": {"name": "council", "version": version("durable-council"), "rules": rules}},
        "automationDetails": {"id": f"council/{record.format}/{record.id}"},
        "invocations": [
            {
                # A run that could not tell must not look like a clean one.
                "executionSuccessful": record.status == "concluded" and record.outcome in ("pass", "fail"),
                "toolExecutionNotifications": [{"message": _message(doubt)} for doubt in doubts if doubt],
            }
        ],
        "results": [_result(each) for each in record.findings if each.state in ("confirmed", "unverified")],
        "properties": {"outcome": record.outcome},
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1, ensure_ascii=False) + "\n"


def _result(finding: Finding) -> Json:
    place: Json = {"artifactLocation": {"uri": quote(finding.path.lstrip("/")), "uriBaseId": "%SRCROOT%"}}
    if finding.line and finding.removed:  # those lines are gone, so this is only near where they stood
        place["region"] = {"startLine": finding.line}
    elif finding.line:
        end = max(finding.line, finding.end_line or 0)
        place["region"] = {"startLine": finding.line, "endLine": end, "snippet": {"text": finding.quote}}
    removed = f"About removed lines:\n{finding.quote}" if finding.removed else ""
    return {
        "ruleId": finding.priority,
        "ruleIndex": list(RULES).index(finding.priority),
        "level": RULES[finding.priority][0] if finding.state == "confirmed" else "warning",
        "message": _message(joined(finding.title, finding.why, removed, finding.fix and f"Fix: {finding.fix}")),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"councilFinding/v1": finding.id},
        "properties": finding.model_dump(include={"id", "state", "type", "concern", "finders", "checked_by"}),
    }


def _message(text: str) -> Json:
    """In a SARIF message, `[text](target)` is a link."""
    return {"text": printable(text).replace("](", "\\](")}
