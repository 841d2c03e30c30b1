"""Tells what happens in a council as it happens, on standard error."""

import sys

from council.cli.output import document, say
from council.client import Health
from council.domain.record import Record, Remark, Turn
from council.render.file_notes import skipped_text
from council.render.markdown import block


class ProgressPrinter:
    """Works from the record, so that a saved council replays as a running one does."""

    def __init__(self, *, quiet: bool, since: Record | None = None) -> None:
        """`since` is the record as far as the user has seen it."""
        self._quiet = quiet
        self._turns, self._remarks = (len(since.turns), len(since.conversation)) if since else (0, 0)
        self._handshake, self._incomplete = (since.handshake, since.incomplete) if since else (None, None)
        self._troubles: set[str] = set()
        self._phase = ""
        self.card_shown = since is not None

    def tell(self, record: Record) -> None:
        if record.card and not self.card_shown and (record.unattended or record.handshake):
            self.card_shown = True
            self._tell(f"\n{record.card.text}\n")
            if self._quiet and (skipped := skipped_text(record.card.files)):
                say(skipped, "yellow")
        if record.handshake and record.handshake != self._handshake:
            self._handshake = record.handshake
            if "PROCEED" in record.handshake:
                self._tell(record.handshake, "green")
            else:
                say(record.handshake, "yellow")
        news: list[Turn | Remark] = [*record.turns[self._turns :], *record.conversation[self._remarks :]]
        self._turns, self._remarks = len(record.turns), len(record.conversation)
        for each in sorted(news, key=lambda each: each.at or record.started):
            if isinstance(each, Turn):
                self._turn(each)
            elif each.kind in ("notice", "note"):
                say(f"{each.kind.capitalize()}: {each.text}", "yellow" if each.kind == "notice" else "cyan")
        if record.incomplete and record.is_open and record.incomplete != self._incomplete:
            self._incomplete = record.incomplete
            say(f"Incomplete: {record.incomplete}", "yellow")
        if record.status == "running" and record.phase != self._phase and not sys.stderr.isatty():
            self._phase = record.phase
            self._tell(f"[{record.phase}]")

    def warn(self, health: Health) -> None:
        """Each cause once, however many calls it holds up. The live view has room only for its start."""
        troubles = {retry.cause: f"{retry.step} is being retried: {retry.cause}" for retry in health.retries}
        if health.problem and not sys.stderr.isatty():
            troubles[health.problem] = health.problem
        for cause in sorted(troubles.keys() - self._troubles):
            say("\n" * sys.stderr.isatty() + troubles[cause], "yellow")
        self._troubles |= troubles.keys()

    def _tell(self, text: str, style: str = "") -> None:
        if not self._quiet:
            say(text, style)

    def _turn(self, turn: Turn) -> None:
        if self._quiet:
            return
        to = f"to {', '.join(turn.to)}" if turn.to else ""
        heading = " · ".join(filter(None, (turn.heading, turn.stance, turn.option)))
        say(f"\n▍{heading}", "bold cyan")
        say("▍" + " · ".join(filter(None, (turn.model, f"{turn.seconds:.0f} s", to))), "dim")
        document(block(turn.text), sys.stderr)
