"""What the page shows of a meeting, worked out from its record: the steps, the table and the rounds."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from council.client import Retry
from council.domain.card import Card
from council.domain.formats import CHAIR, FormatSpec
from council.domain.record import Record, Turn
from council.domain.votes import Ballot
from council.formats import SPECS
from council.render.card import LABEL
from council.web.page.ballots import Movement

_SHOWN_UNDER = {"starting": "plan", "preview": "log"}


class Step(NamedTuple):
    name: str
    state: str


@dataclass
class ShownSeat:
    role: str
    model: str
    title: str = ""
    state: str = "ready"
    cause: str = ""
    since: datetime | None = None
    ballot: Ballot | None = None
    turn: int | None = None
    """Its latest, by its place in the record."""


@dataclass
class Round:
    title: str
    blind: bool
    replies: list["ShownTurn"] = field(default_factory=list)


class ShownTurn(NamedTuple):
    number: int
    turn: Turn
    answers: dict[str, int | None]
    """For each seat that it addresses, that seat's last turn of an earlier round."""

    @property
    def text(self) -> str:
        """Without the closing ballot, which the reply's heading shows."""
        turn = self.turn
        ballot = " · ".join(filter(None, (turn.stance, turn.option)))
        return turn.text.removesuffix(f"\n\n{ballot}: {turn.summary or '-'}")


def steps(record: Record) -> list[Step]:
    spec, mode = SPECS[record.format], record.card.mode if record.card else None
    planned = [*(spec.modes[mode] if mode else spec.phases), "log"]
    begun = list(dict.fromkeys(_step_of(phase, spec) for phase in ["plan", *record.phases] if phase != "closing"))
    names = ["plan", "handshake", *planned]
    for earlier, name in pairwise(begun):
        if name not in names:
            names.insert(names.index(earlier) + 1, name)
    now = _step_of(record.phase, spec) if _step_of(record.phase, spec) in names else begun[-1]

    def state(name: str) -> str:
        if name == now and record.status != "concluded":
            return "current" if record.is_open else "stopped"
        if name in begun:
            return "done"
        return "ahead" if record.is_open and names.index(name) > names.index(now) else "skipped"

    return [Step(name, state(name)) for name in names]


def _step_of(phase: str, spec: FormatSpec) -> str:
    name = re.sub(r"( \d+)?(, batch \d+)?$", "", phase, count=1)
    return spec.shown_under.get(name) or _SHOWN_UNDER.get(name, name)


def places(record: Record, votes: Movement, retries: list[Retry]) -> list[ShownSeat]:
    """The chair, then the seats."""
    if record.card is None:
        return []
    table = {CHAIR: ShownSeat(CHAIR, record.card.chair)}
    table |= {seat.role: ShownSeat(seat.role, seat.model, seat.title) for seat in record.seats}
    for number, turn in enumerate(record.turns):
        if place := table.get(turn.seat):
            place.state, place.turn = "answered", number
            if turn.stance and turn.phase != "refutation":
                place.ballot = Ballot(stance=turn.stance, option=turn.option)
    for role, ballot in votes.columns[-1].ballots.items() if votes.columns else ():
        if role in table:
            table[role].ballot = ballot
    retrying = {retry.step: retry for retry in retries}
    for call in sorted(record.pending, key=lambda call: call.step in retrying):
        if place := table.get(call.seat):
            place.state, place.since = "thinking", call.since
            if retry := retrying.get(call.step):
                place.state, place.cause = "retrying", f"Attempt {retry.attempt}: {retry.cause}"
    for seat in record.seats:
        if seat.state == "missing":
            table[seat.role] = ShownSeat(seat.role, seat.model, seat.title, "missing", seat.reason or "")
    return list(table.values())


def rounds(record: Record) -> list[Round]:
    """Each reply once, in the order of arrival."""
    spec = SPECS[record.format]
    titles = spec.round_titles(record)
    numbered = {turn.phase for turn in record.turns if turn.round > 1} | {"cross-talk"}
    found: dict[str, Round] = {}
    spoke: dict[str, int] = {}
    for _, wave in groupby(enumerate(record.turns), lambda each: _wave_of(each[1], spec)):
        earlier = spoke.copy()
        for number, turn in wave:
            title = turn.phase.capitalize() + f", round {turn.round}" * (turn.phase in numbered)
            title = titles.get(turn.topic, title)
            reply = ShownTurn(number, turn, {seat: earlier.get(seat) for seat in turn.to})
            found.setdefault(title, Round(title, turn.phase in spec.blind_phases)).replies.append(reply)
            spoke[turn.seat] = number
    return list(found.values())


def _wave_of(turn: Turn, spec: FormatSpec) -> tuple[str, int]:
    return spec.shown_under.get(turn.phase, turn.phase), turn.round


def exchanges(record: Record) -> list[str]:
    """SVG paths, on a table 100 by 100, between the seats that addressed each other in the latest round."""
    roles, spec = [seat.role for seat in record.seats], SPECS[record.format]
    far = (len(roles) + 1) // 2
    sides = ((roles[:far], 0), (roles[far:], 100))
    at = {role: (50 + 100 * (n + 0.5 - len(side) / 2) / far, y) for side, y in sides for n, role in enumerate(side)}
    mail = [turn for turn in record.turns if turn.to and turn.seat in at]
    latest = [turn for turn in mail if _wave_of(turn, spec) == _wave_of(mail[-1], spec)]
    pairs = {(*sorted((at[turn.seat], at[seat])),) for turn in latest for seat in turn.to if seat in at}
    return [f"M{x:.1f} {y}C{x:.1f} 50 {u:.1f} 50 {u:.1f} {v}" for (x, y), (u, v) in sorted(pairs)]


def card_rows(card: Card) -> list[tuple[str, str]]:
    """The rows of the card that the terminal shows, so that every door asks approval of the same words."""
    rows: list[tuple[str, str]] = []
    for line in card.text.split("\n"):
        label, text = line[:LABEL].strip(), line[LABEL:].strip()
        rows.append((label, text) if label or not rows else (rows[-1][0], f"{rows.pop()[1]} {text}"))
    return [row for row in rows if row[0] not in ("Council", "Seats", "Chair")]
