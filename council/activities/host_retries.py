"""How long an activity keeps trying a code host or a tracker."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError

from council.hosts.errors import HostError

T = TypeVar("T")


@dataclass
class HostRetries:
    """Each request is safe to repeat, so a retry of the activity simply does them all again."""

    attempts: int
    longest_wait: float
    """In seconds, where the host names a time."""
    problems: list[str] = field(default_factory=list)
    may_work_later: bool = False

    async def attempt(self, request: Awaitable[T]) -> T | None:
        """None once it is given up, so that the others are still done."""
        try:
            return await request
        except HostError as error:
            wait = error.retry_after or 0
            if error.retry and activity.info().attempt < self.attempts and wait <= self.longest_wait:
                raise ApplicationError(str(error), next_retry_delay=timedelta(seconds=wait) if wait else None) from None
            self.problems += [str(error)] * (str(error) not in self.problems)
            self.may_work_later |= error.retry
            return None
