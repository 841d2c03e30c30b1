"""A month's spending, shared by all councils and workers.

The store has no conditional put, so nothing is ever changed: each council adds entries, and its latest counts. The
amounts are in an entry's name, so that one listing tells the whole month.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import ceil
from typing import NamedTuple, Self

from council.domain.base import digest
from council.domain.cost import dollars
from council.domain.errors import BadInput
from council.storage.store import Store

Budgets = Mapping[str | None, float]
"""By project. Under None is that of all projects together."""
NEAR = 0.8
IN_USE = timedelta(minutes=15)
"""An older hold may be that of a terminated council. It still counts, but nobody waits for its end."""


class SpendingEntry(NamedTuple):
    """One council's part of a month, in dollars."""

    council: str
    project: str
    order: tuple[int, int]
    spent: float
    kept: float
    """With the room for its log, which it does not give back."""
    most: float
    """With all that it holds."""

    @property
    def name(self) -> str:
        millionths = (ceil(round(amount * 1e6, 3)) for amount in (self.spent, self.kept, self.most))
        return ".".join(map(str, (self.council, self.project, *self.order, *millionths)))

    @classmethod
    def named(cls, name: str) -> Self:
        council, project, event, step, spent, kept, most = name.split(".")
        return cls(council, project, (int(event), int(step)), int(spent) / 1e6, int(kept) / 1e6, int(most) / 1e6)


@dataclass(frozen=True)
class BudgetState:
    """How one monthly budget stands."""

    budget: float
    project: str | None
    """None for the budget of all projects together."""
    spent: float
    kept: float
    most: float
    renews: datetime

    @property
    def is_near(self) -> bool:
        return self.spent >= NEAR * self.budget

    def __str__(self) -> str:
        whose = f" for {self.project}" if self.project else ""
        held = f", and running councils hold {dollars(self.kept - self.spent)}" if self.kept > self.spent else ""
        return (
            f"{dollars(self.spent)} of the monthly budget of {dollars(self.budget)}{whose} is spent{held}. "
            f"It renews on {self.renews.day} {self.renews:%B %Y}."
        )

    @property
    def remedy(self) -> str:
        # A council keeps the project's budget that it began with.
        place = "the project's .council.toml and start a new council" if self.project else "config.toml"
        return f"Wait until then, or raise `monthly_budget` in {place}."


def council_key(id: str, started: datetime) -> str:
    """An id can be deleted and used again, and what was spent under it stays spent."""
    return digest(id, started.timestamp(), length=16)


def project_key(project: str | None) -> str:
    return digest(project, length=12)


def renewal(moment: datetime) -> datetime:
    """Months are those of UTC."""
    moment = moment.astimezone(UTC)
    return datetime(moment.year + moment.month // 12, moment.month % 12 + 1, 1, tzinfo=UTC)


class Month:
    def __init__(self, store: Store, moment: datetime | None = None) -> None:
        self._store, self._now = store, (moment or datetime.now(UTC)).astimezone(UTC)
        self._folder, self.renews = store.under(f"spending/{self._now:%Y-%m}"), renewal(self._now)

    async def add(self, entry: SpendingEntry) -> None:
        await self._folder.put(entry.name, b"")

    async def entries(self) -> dict[str, SpendingEntry]:
        """The latest of each council."""
        latest: dict[str, SpendingEntry] = {}
        for entry in sorted(self._read(await self._folder.dates())):
            latest[entry.council] = entry
        return latest

    async def drop_superseded(self) -> None:
        """Keeps the listing short. The later entry must be old, or a listing under way could miss both."""
        written = await self._folder.dates()
        old = sorted(self._read({name: self._now for name, date in written.items() if date < self._now - IN_USE}))
        for entry, later in pairwise(old):
            if entry.council == later.council:
                await self._folder.delete(entry.name)

    async def spent_earlier(self, council: str, started: datetime) -> float:
        """What the months before this one have of a council's spending."""
        total = 0.0
        while renewal(started) < self.renews:
            entry = (await Month(self._store, started).entries()).get(council)
            total, started = total + (entry.spent if entry else 0), renewal(started)
        return total

    def standings(self, entries: dict[str, SpendingEntry], budgets: Budgets) -> list[BudgetState]:
        def standing(limit: float, of: str | None) -> BudgetState:
            key = of and project_key(of)
            own = [entry for entry in entries.values() if key in (None, entry.project)]
            spent, kept, most = (sum(getattr(entry, name) for entry in own) for name in ("spent", "kept", "most"))
            return BudgetState(limit, of, spent, kept, most, self.renews)

        return [standing(limit, of) for of, limit in budgets.items()]

    async def check_start(self, first_round: float, budgets: Budgets) -> None:
        if first_round and budgets:
            for each in self.standings(await self.entries(), budgets):
                if each.kept + first_round > each.budget:
                    needs = f"This council's first round and log take about {dollars(first_round)}, which is not left."
                    raise BadInput(f"{needs} {each} {each.remedy}")

    def _read(self, written: dict[str, datetime]) -> Iterator[SpendingEntry]:
        in_use_since = self._now - IN_USE
        for name, date in written.items():
            with suppress(ValueError):  # a stray file, such as a file manager's own
                entry = SpendingEntry.named(name)
                yield entry._replace(kept=entry.most) if date < in_use_since and entry.kept < entry.most else entry
