"""What a long council hands to its next run: all that ever reached it from outside, in order."""

from base64 import b64decode, b64encode
from datetime import datetime
from typing import Literal, Self

from temporalio import workflow
from temporalio.api.failure.v1 import Failure
from temporalio.converter import FailureConverter

from council.domain.base import Model
from council.domain.record import Record
from council.domain.request import Request
from council.meeting.signals import Signal


class ActivityOutcome(Model):
    """With neither field, the activity was cancelled."""

    result: str | None = None
    failure: str | None = None

    @classmethod
    def of_failure(cls, error: BaseException) -> Self:
        FailureConverter.default.to_failure(error, workflow.payload_converter(), failure := Failure())
        return cls(failure=b64encode(failure.SerializeToString()).decode())

    def error(self) -> BaseException:
        failure = Failure.FromString(b64decode(self.failure or ""))
        return FailureConverter.default.from_failure(failure, workflow.payload_converter())


class Wakeup(Model):
    """The end of one wait, and what arrived during it."""

    at: datetime
    by: Literal["condition", "timer", "handover"]
    signals: list[Signal]
    outcomes: dict[int, ActivityOutcome]
    """By the activity's place in `Handover.activities`."""


class Handover(Model):
    request: Request
    patches: list[str]
    activities: list[str]
    """The type of each that was started."""
    wakeups: list[Wakeup]
    record: Record
    """Slim. It answers `status` until the next run has caught up."""
    events: int
