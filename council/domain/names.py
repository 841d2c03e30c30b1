"""The names by which callers in any language reach a council through Temporal."""

WORKFLOW = "Council"
PULL_REQUEST_WORKFLOW = "UpdatePullRequest"
NOTIFY_WORKFLOW = "Notify"
REVISIT_WORKFLOW = "Revisit"
REVISIT_PREFIX = "revisit."
"""Of those workflows' ids. No council's id has a dot."""
BACKTEST_WORKFLOW, CASE_WORKFLOW = "Backtest", "BacktestCase"

APPROVE_PLAN = "approve_plan"
APPROVE_LOG = "approve_log"
REPLY = "reply"
NOTE = "note"
HALT = "halt"
STATUS = "status"

EVENTS_MEMO = "events"
"""The latest batch of events, compressed or by reference if it is large. The history keeps every batch."""
SUMMARY_MEMO = "summary"

BAD_REQUEST = "BadRequest"
"""The type of the failure with which a workflow ends when its argument is refused."""

PAYLOAD_OWNER, PAYLOAD_USE = "council-id", "council-use"
"""Metadata of a payload that only council's own code reads, and that may therefore be compressed or stored."""

UPLOADS = "uploads"
"""The project of the reviews and audits that are started on the page and name none."""
DISMISSED_FILE = ".council/dismissed.toml"
"""In a repository: the dismissals that a team shares."""
GUARD_ENCODING = b"binary/council-guard"
