"""What the workflow of a review or an audit and its activities say to each other."""

from council.domain.base import Model
from council.domain.card import Card
from council.domain.findings import Finding, Score
from council.domain.messages import Place, Step
from council.domain.request import Priority
from council.domain.review_minutes import Check, Coverage


class PlanReading(Model):
    place: Place
    card: Card
    areas: dict[str, list[str]] = {}
    """audit: the folders and files that the chair gave each present seat."""


class Portion(Model):
    """One stored part of what is to be read."""

    ref: str
    tokens: int
    seat: str | None = None
    """None: every member reads it."""


class ReadingPlan(Model):
    ref: str
    portions: list[Portion]
    round: int
    digest: str
    commit: str | None = None
    is_plan: bool = False
    is_applied: bool = True
    """The tree that seats can read holds the change."""
    areas: dict[str, list[str]] = {}
    """audit: the folders in which each seat owns files."""
    scores: list[Score] = []
    """Of the earlier rounds."""


class Reported(Model):
    seat: str
    portion: str
    answer: str


class Pool(Model):
    place: Place
    plan: str
    round: int
    reports: list[Reported]
    lowest: Priority
    """Findings below this priority are not wanted."""
    earlier: list[Finding] | None = None
    """This council's own last round, which takes the place of the stored ledger."""


class Pooled(Model):
    findings: list[Finding]
    evidence: dict[str, Portion]
    """For each finding that can be checked, what its refuter is shown."""
    earlier: list[str]
    """The ids of the findings that the last round left open."""
    unrepeated: list[str]
    """The ids of earlier findings whose quotes still stand, and that nobody raised again."""
    changed: bool
    """Whether the diff differs from the last round's."""
    coverage: Coverage


class BriefFixer(Model):
    place: Place
    findings: list[Finding]
    failed: list[Check]
    refused: list[str]


class ApplyEdits(Model):
    place: Place
    answer: str
    findings: list[Finding]
    """Those that an edit may serve."""
    edited: list[str]
    """The files that earlier edits changed."""


class Applied(Model):
    snapshot: str
    """With the edits. It is the same as before when none was accepted."""
    edited: list[str]
    findings: list[str] = []
    refused: list[str] = []
    patch: str = ""
    """From the first snapshot to this one. Bounded."""
    whole_patch: str = ""
    """Its name in the store."""


class RunChecks(Model):
    place: Place
    patch: str
    """Its name in the store. Empty before any edit."""


class Checked(Model):
    checks: list[Check]


PLAN_READING = Step("plan_reading", PlanReading, ReadingPlan)
POOL = Step("pool_findings", Pool, Pooled)
BRIEF_FIXER = Step("brief_fixer", BriefFixer, Portion)
APPLY_EDITS = Step("apply_edits", ApplyEdits, Applied)
RUN_CHECKS = Step("run_checks", RunChecks, Checked)
