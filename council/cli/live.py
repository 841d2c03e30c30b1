"""The live view: a line for each seat, below the replies."""

from collections import Counter
from datetime import UTC, datetime

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from council.client import Health
from council.domain.formats import CHAIR
from council.domain.record import Record
from council.render.markdown import flat, printable

SPINNER = "◐◓◑◒"
NAME_CELLS = 26
STANCE_STYLES = {"BLOCK": "red", "AGAINST": "red", "CONCERNS": "yellow", "CONDITIONAL": "yellow"}


def one_line(text: str, style: str = "") -> Text:
    return Text(flat(text), style, no_wrap=True, overflow="ellipsis")


class LiveView:
    def __init__(self, record: Record, health: Health, now: datetime | None = None) -> None:
        self._record, self._health, self._now = record, health, now or datetime.now(UTC)
        self._spinner = SPINNER[int(self._now.timestamp() * 4) % len(SPINNER)]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        record = self._record
        spent = f"{record.cost} of ${record.cap:g}" if record.cap else ""
        facts = (record.phase, _clock((self._now - record.started).total_seconds()), spent)
        yield Text()
        yield Text.assemble(
            one_line(" · ".join(filter(None, facts)), "bold"),
            ("   Ctrl-C: detach or halt", "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
        names = dict.fromkeys([*(seat.role for seat in record.seats), *(call.seat for call in record.pending), CHAIR])
        table = Table.grid(padding=(0, 1), expand=True)
        table.add_column(width=1)
        table.add_column(max_width=NAME_CELLS, no_wrap=True)
        table.add_column(width=6, justify="right")
        table.add_column(width=9, justify="right")
        table.add_column(ratio=1, no_wrap=True)
        tokens = Counter[str]()
        for turn in record.turns:
            tokens[turn.seat] += turn.cost.input_tokens + turn.cost.output_tokens
        for name in names:
            mark, seconds, state, style = self._state(name)
            time, used = "" if seconds is None else _clock(seconds), _tokens(tokens[name])
            table.add_row(Text(mark, style), one_line(name), Text(time), Text(used, "dim"), one_line(state, style))
        yield table
        if self._health.problem:
            yield Text(printable(self._health.problem), "red")
        if record.incomplete:
            yield one_line(f"Incomplete: {record.incomplete}", "yellow")

    def _state(self, name: str) -> tuple[str, float | None, str, str]:
        """A mark, the seconds of its call, what it is doing, and a style."""
        record = self._record
        if calls := [call for call in record.pending if call.seat == name]:
            seconds, steps = (self._now - calls[0].since).total_seconds(), {call.step for call in calls}
            if retry := next((retry for retry in self._health.retries if retry.step in steps), None):
                return "↻", seconds, f"try {retry.attempt}: {retry.cause}", "yellow"
            more = f" and {len(calls) - 1} more" * (len(calls) > 1)
            return self._spinner, seconds, calls[0].step.removeprefix(f"{name} · ") + more, "cyan"
        if seat := next((seat for seat in record.seats if seat.role == name and seat.state == "missing"), None):
            return "✗", None, f"missing: {seat.reason}", "red"
        if turn := next((turn for turn in reversed(record.turns) if turn.seat == name), None):
            said = " · ".join(filter(None, (turn.stance, turn.option))) or "answered"
            return "✓", turn.seconds, said, STANCE_STYLES.get(turn.stance or "", "green")
        return "·", None, "waiting", "dim"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes}:{rest:02}" if minutes < 600 else f"{minutes // 60} h"


def _tokens(count: int) -> str:
    if count >= 1e6:
        return f"{count / 1e6:.1f}M tok"
    return f"{count / 1e3:.{int(count < 99_950)}f}k tok" if count else ""
