"""Adds up the saved logs: where the money went, and what each model bought."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from council.backtest.stored import BACKTESTS
from council.client.connection import Connection
from council.domain.cost import Cost
from council.domain.errors import BadInput, NotFound, suggestion
from council.domain.findings import Finding
from council.domain.patched import only_patched
from council.domain.record import Record, Summary
from council.domain.stats import ModelFindings, Spending, Stats, Tally
from council.findings.dismissals import DismissalEntry, Dismissals
from council.findings.recomputing import under_dismissals
from council.formats import SPECS
from council.storage.logs import Logs


def read_since(text: str) -> date:
    text = text.strip().lower()
    try:
        if days := re.fullmatch(r"(\d{1,5}) ?d(ays?)?", text):
            return datetime.now(UTC).date() - timedelta(days=int(days[1]))
        return date.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text)
    except ValueError:
        raise BadInput(f"`{text[:40]}` is not a date. Write 2026-03-15, 2026-03, or 30d for 30 days ago.") from None


async def stats_of(connection: Connection, since: date | None, project: str | None) -> Stats:
    saved = await asyncio.to_thread(lambda: sorted(_summaries(connection.logs), key=lambda each: each.started))
    projects = {each.project for each in saved if each.project}
    project = project and _project_named(project, projects)
    wanted = [
        each
        for each in saved
        if project in (None, each.project) and (since is None or each.started.astimezone(UTC).date() >= since)
    ]
    reviewed = {each.project for each in wanted if each.project and SPECS[each.format].has_findings}
    dismissals = {name: await Dismissals(connection.store, name).entries() for name in reviewed}
    totals = await asyncio.to_thread(_totals, connection.logs, wanted, dismissals)
    return totals.model_copy(update={"since": since, "project": project})


def _summaries(logs: Logs) -> list[Summary]:
    """With the cases of backtests, which cost money too."""
    folders = [logs, *(Logs(folder, SPECS) for folder in logs.root.glob(f"{BACKTESTS}/*/"))]
    return [summary for folder in folders for summary in folder.summaries()]


def _project_named(typed: str, projects: set[str]) -> str:
    found = [typed] if typed in projects else sorted(name for name in projects if typed.lower() in name.lower())
    if len(found) > 1:
        raise BadInput(f"`{typed[:80]}` fits several projects: {', '.join(found[:8])}. Give more of the name.")
    if not found:
        raise NotFound(f"No saved council is of the project `{typed[:80]}`.{suggestion(typed, projects)}")
    return found[0]


def _totals(logs: Logs, summaries: list[Summary], dismissals: dict[str, list[DismissalEntry]]) -> Stats:
    stats, findings = Stats(), _Findings()
    months, formats, models = (dict[str, Spending]() for _ in range(3))
    for record in filter(None, (logs.read(Path(each.log_path or "").parent) for each in summaries)):
        stats.councils, stats.cost = stats.councils + 1, stats.cost + record.cost
        _add(months, f"{record.started.astimezone(UTC):%Y-%m}", record.cost)
        is_case = Path(record.log_path or "").is_relative_to(logs.root / BACKTESTS)
        _add(formats, "backtest" if is_case else record.format, record.cost)
        for model, cost in _by_model(record).items():
            _add(models, model, cost)
        if SPECS[record.format].has_findings and not is_case:
            findings.add(under_dismissals(record, dismissals.get(record.project or "", [])))
    stats.by_month, stats.findings = list(months.values()), findings.by_model()
    stats.by_format, stats.by_model = (
        sorted(rows.values(), key=lambda row: -row.cost.against_cap) for rows in (formats, models)
    )
    return stats


def _add(rows: dict[str, Spending], name: str, cost: Cost) -> None:
    row = rows.setdefault(name, Spending(name=name))
    row.councils, row.cost = row.councils + 1, row.cost + cost


def _by_model(record: Record) -> dict[str, Cost]:
    """The record prices each seat's reply. The rest is put down to the chair, failed calls included."""
    costs = defaultdict[str, Cost](Cost)
    for turn in record.turns:
        costs[turn.model] += turn.cost
    seats = sum(costs.values(), Cost())
    rest = Cost(**{name: max(0, whole - getattr(seats, name)) for name, whole in record.cost})
    if record.card and rest.calls:
        costs[record.card.chair] += rest
    return costs


@dataclass
class _Fault:
    """One finding, through all the rounds that it stood for."""

    finders: set[str] = field(default_factory=set)
    compared: bool = False
    confirmed: bool = False
    state: str = ""


class _Findings:
    def __init__(self) -> None:
        self._faults: dict[tuple[str | None, ...], _Fault] = {}
        self._models: dict[str, ModelFindings] = {}

    def add(self, record: Record) -> None:
        """The oldest first."""
        spec = SPECS[record.format]
        readers = {turn.seat: turn.model for turn in record.turns if turn.phase in spec.blind_phases}
        # An audit's seats read different files, so what one of them finds says nothing of the others.
        compared = spec.reads == "change" and len(set(readers.values())) > 1
        for model in set(readers.values()):
            row = self._models.setdefault(model, ModelFindings(model=model))
            row.councils, row.compared = row.councils + 1, row.compared + compared
        ledger = (record.project or record.id, record.change or record.id)
        patched = only_patched(record)
        for finding in record.findings:
            keys = [(*ledger, id) for id in finding.ids]
            fault = next((self._faults[key] for key in keys if key in self._faults), None) or _Fault()
            self._faults |= dict.fromkeys(keys, fault)
            finders = {readers[seat] for place in finding.places for seat in place.finders if seat in readers}
            fault.finders |= finders
            fault.compared |= compared and bool(finders)
            fault.confirmed |= any(map(_was_confirmed, finding.places))
            fault.state = finding.state
            if not patched.isdisjoint(finding.ids):
                fault.confirmed, fault.state = True, "confirmed"

    def by_model(self) -> list[ModelFindings]:
        faults = list({id(fault): fault for fault in self._faults.values()}.values())
        for model, row in self._models.items():
            row.all = _tally(fault for fault in faults if model in fault.finders)
            row.only_it = _tally(fault for fault in faults if fault.compared and fault.finders == {model})
        return sorted(self._models.values(), key=lambda row: (-row.only_it.confirmed, -row.all.confirmed, row.model))


def _was_confirmed(place: Finding) -> bool:
    return (place.before_dismissal or place).state == "confirmed"


def _tally(faults: Iterable[_Fault]) -> Tally:
    tally = Tally()
    for fault in faults:
        tally.raised += 1
        tally.confirmed += fault.confirmed
        tally.fixed += fault.state == "fixed"
        tally.dismissed += fault.state == "dismissed"
    return tally
