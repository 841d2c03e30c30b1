"""Lists and summaries, in columns that line up in any script. A rich table would take seconds for a long list."""

import shutil
import sys
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from council.cli.output import write
from council.cli.results import show_gate, show_how_to_answer
from council.client import Health
from council.domain.record import Record, Summary
from council.domain.roles import Role
from council.domain.shortening import cut
from council.render.markdown import flat


def columns(rows: Sequence[Sequence[str]], *, fit: bool = False) -> list[str]:
    """A line for each row. `fit` cuts them to a terminal's width."""
    cells = [[_flat(cell) for cell in column] for column in zip(*rows, strict=True)]
    for column in cells[:-1]:
        sizes = [*map(_cells, column)]
        width = max(sizes) + 2
        column[:] = [cell + " " * (width - size) for cell, size in zip(column, sizes, strict=True)]
    lines = ["".join(row).rstrip() for row in zip(*cells, strict=True)]
    if not (fit and sys.stdout.isatty()):
        return lines
    room = shutil.get_terminal_size().columns
    return [f"{set_cell_size(line, room - 1)}…" if _cells(line) > room else line for line in lines]


def show_list(summaries: Sequence[Summary], *, decisions: bool) -> None:
    def row(each: Summary) -> tuple[str, ...]:
        status = f"{each.status}: {each.outcome}" if each.outcome and each.status == "concluded" else each.status
        about = each.question[:200] or " ".join(filter(None, (each.format, each.project)))
        return each.id, each.started.astimezone().isoformat(" ")[:10], status, about

    head, *rows = columns([("ID", "STARTED", "STATUS", "QUESTION"), *map(row, summaries)], fit=True)
    lines = [head]
    for summary, line in zip(summaries, rows, strict=True):
        lines.append(line)
        for label, text in (("incomplete", summary.incomplete), ("decision", decisions and summary.decision)):
            if text:
                lines.append(f"  {label}: {' '.join(text.split())}")
    write("\n".join(lines))


def show_status(record: Record, health: Health | None, temporal_url: str | None) -> None:
    working = {call.seat for call in record.pending}
    retries = health.retries if health else []
    seats = [
        (seat.role, seat.model, f"missing: {seat.reason}" if seat.reason else "working" * (seat.role in working))
        for seat in record.seats
    ]
    notices = [remark.text for remark in record.conversation if remark.kind == "notice"]
    unsaved = "not saved in the logs folder; `council show` prints it" if record.log and not record.is_open else None
    facts: list[tuple[str, str | None]] = [
        ("Council", f"{record.id} · {record.format}"),
        ("Status", f"{record.status} · {record.phase}" if record.is_open else record.status),
        ("Reason", record.reason),
        ("Incomplete", record.incomplete),
        ("Problem", health.problem if health else None),
        ("Question", cut(record.question, 400)),
        ("Decision", record.decision),
        ("Outcome", record.outcome),
        *(("" if number else "Seats", line) for number, line in enumerate(columns(seats))),
        *(("Retrying", f"{retry.step}: {retry.cause}") for retry in retries),
        *(("Notice", notice) for notice in notices),
        ("Cost", f"{record.cost} · {record.cost.calls} calls"),
        ("Log", record.log_path or unsaved),
        ("Temporal", temporal_url),
    ]
    lines = [f"{label:<12}{text}".replace("\n", "\n" + " " * 12) for label, text in facts if text]
    write("\n".join(filter(None, [*lines, record.handshake])))
    if record.gate:
        show_gate(record.gate, sys.stdout)
        show_how_to_answer(record, record.gate, sys.stdout)


def show_roles(roles: Sequence[Role]) -> None:
    def kind(role: Role) -> str:
        own = "" if role.origin == "built-in" else "skill" if role.kind == "skill" else "yours"
        return ", ".join(filter(None, (own, "deep" * (role.tier == "deep"), "opt-in" * role.opt_in)))

    rows = [("ROLE", "", "LOOKS AFTER"), *((role.name, kind(role), role.summary) for role in roles)]
    write("\n".join(columns(rows, fit=True)))


def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _flat(text: str) -> str:
    return text if text.isprintable() else flat(text)
