"""Gates, and the signals that answer them. No signal, whatever its name or payload, can fail a council."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from council.domain import limits, names
from council.domain.errors import BadInput
from council.domain.events import GateClosed, GateOpened, NotesMissed
from council.domain.record import Gate, GateKind
from council.meeting.reminders import wait_at
from council.meeting.session import Session, Stopped, cause_of
from council.meeting.signals import Signal
from council.planning.commands import CHOICES, Command, is_halt, plain, read_command

T = TypeVar("T")
APPROVALS = {names.APPROVE_PLAN: ("plan", "go"), names.APPROVE_LOG: ("log", "save")}
NOTES_BYTES = 100_000
BY_USER = "The user halted it."
NOT_HEARD = "No seat will read that note: the last round had begun. The chair gets it with the next draft of the log."
GateReply = str | Command
"""Free text from a terminal or a signal, or what a form sent."""


@dataclass
class OpenGate:
    gate: Gate
    key: str
    accept: Callable[[GateReply], Any]
    """Reads a reply, or raises `BadInput`."""
    result: Any = None


class Gates:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.unattended = False
        self.seconds = 0.0
        self.reminds = False
        self.before_waiting: Callable[[], Awaitable[None]] | None = None
        self.is_retold = False
        """The conversation has the answers from before the council was resumed."""
        self._rounds_are_over = False
        self._open: OpenGate | None = None
        self._answered = Counter[str]()
        self._signal_ids: set[str] = set()

    async def choose(
        self,
        key: str,
        kind: GateKind,
        text: str,
        verbs: Sequence[str],
        accept: Callable[[Command], T],
        *,
        unattended: str,
        suggested_cap: float | None = None,
    ) -> T:
        """`key` is the gate's place in the meeting, by which a resumed council finds its earlier answer."""
        verbs = [*verbs, "stop"]
        gate = Gate(id="", kind=kind, text=text, choices=[CHOICES[verb] for verb in verbs], suggested_cap=suggested_cap)
        return await self._pass(key, gate, lambda reply: accept(_command(reply, verbs)), unattended)

    async def question(self, key: str, text: str, accept: Callable[[Command], T], hint: str = "ANSWER") -> T | None:
        """None when it is skipped. Nobody answers in the user's name."""

        def read(reply: GateReply) -> T | None:
            if isinstance(reply, str):
                reply = (
                    Command(verb="skip") if plain(reply) == "skip" else Command(verb="answer", argument=reply.strip())
                )
            if _command(reply, ["answer", "skip", "stop"]).verb == "skip":
                return None
            if not str(reply).strip():
                raise BadInput("The answer is empty.")
            return accept(reply)

        gate = Gate(id="", kind="question", text=text, choices=[hint, "skip", "stop"])
        return None if self.unattended else await self._pass(key, gate, read, "")

    def end_rounds(self, notes_heard: int) -> None:
        """From here on no seat is called. `notes_heard`: how many notes the last seats were given."""
        self._rounds_are_over = True
        notes = [remark for remark in self.session.record.conversation if remark.kind == "note"]
        if not all(note.unheard for note in notes[notes_heard:]):
            self._miss_notes(len(notes) - notes_heard)

    def _miss_notes(self, count: int) -> None:
        self.session.emit(NotesMissed(count=count))
        self.session.remark("notice", NOT_HEARD)

    def was_answered(self, key: str) -> bool:
        """Before this council was resumed."""
        return self._answered[key] < len(self.session.journal.answers.get(key, []))

    async def _pass(self, key: str, asked: Gate, read: Callable[[GateReply], T], unattended: str) -> T:
        session, kind = self.session, asked.kind
        session.check_halt()
        session.journal.gates += 1
        gate = OpenGate(asked.model_copy(update={"id": f"{kind}-{session.journal.gates}"}), key, read)
        if self.was_answered(key):
            reply = session.journal.answers[key][self._answered[key]]
            self._answered[key] += 1
            if self.is_retold:
                return read(reply)
            if kind == "question":
                session.remark("notice", asked.text, kind, old_notice=True)
            session.remark("automatic" if self.unattended else "answered", str(reply), kind)
            return read(reply)
        if self.unattended:
            result = read(unattended)
            self._keep(gate, unattended)
            session.remark("automatic", unattended, kind)
            return result
        if self.before_waiting:
            await self.before_waiting()
        self._open = gate
        session.emit(GateOpened(gate=gate.gate))
        try:
            await wait_at(session, gate.gate, lambda: self._open is None, self.seconds, reminds=self.reminds)
        except (TimeoutError, Stopped):
            # Not in a `finally`, which would also run when an evicted workflow is collected as garbage.
            if self._open is not None:
                self._open = None
                session.emit(GateClosed())
                session.halt_reason = session.halt_reason or f"Nobody answered the {kind} gate in time."
            session.check_halt()
        answer: T = gate.result
        return answer

    def _keep(self, gate: OpenGate, reply: GateReply) -> None:
        if gate.gate.kind != "plan":  # the journal holds the card as edited
            self.session.journal.answers.setdefault(gate.key, []).append(reply)
            self._answered[gate.key] += 1

    def receive(self, signal: Signal) -> None:
        if signal.is_cancellation:
            return self.halt(signal.text)
        if signal.id in self._signal_ids:
            return None
        if signal.id:
            self._signal_ids.add(signal.id)
        try:
            if signal.problem:
                raise BadInput(signal.problem)
            return self._obey(signal)
        except Exception as error:
            signal.text, signal.command = "", None  # a handover need not carry them
            signal.problem = cause_of(error)[:1500]
            self.session.remark("ignored", f"{signal.name}: {signal.problem}", signal_id=signal.id)
            return self.session.acknowledge()

    def halt(self, reason: str, signal_id: str | None = None) -> None:
        if self.session.halt_reason is None and not self.session.closing:
            self.session.halt_reason = reason
            self.session.remark("answered", "stop", signal_id=signal_id)

    def _obey(self, signal: Signal) -> None:
        session, gate = self.session, self._open
        name, text, gate_id, signal_id = signal.name, signal.text, signal.gate, signal.id
        reply = signal.command or text
        if name not in (*APPROVALS, names.REPLY, names.NOTE, names.HALT):
            raise BadInput("There is no such signal. Send approve_plan, approve_log, reply, note or halt.")
        if session.closing or session.halt_reason is not None:
            raise BadInput("The council is closing.")
        if name == names.HALT:
            return self.halt(text.strip()[:500] or BY_USER, signal_id)
        if name == names.NOTE:
            return self._note(text.strip(), signal_id)
        if name in APPROVALS:
            kind, reply = APPROVALS[name]
            if gate is None or gate.gate.kind != kind:
                raise BadInput(f"The {kind} gate is not open.")
        if gate_id is not None and (gate is None or gate_id != gate.gate.id):
            raise BadInput(f"The gate `{gate_id[:40]}` is not open.")
        if isinstance(reply, str) and is_halt(reply):
            return self.halt(BY_USER, signal_id)
        if gate is None:
            raise BadInput("No gate is open.")
        try:
            gate.result = gate.accept(reply)
        except Stopped as stop:
            return self.halt(stop.reason, signal_id)
        except BadInput as error:
            if isinstance(reply, Command):
                raise
            raise BadInput(f"{error} Replies that fit: {', '.join(gate.gate.choices)}.") from None
        self._keep(gate, reply)
        self._open = None
        session.closing = gate.gate.kind == "log" and gate.result.verb == "save"
        session.emit(GateClosed())
        session.remark("answered", str(reply).strip(), gate.gate.kind, signal_id)
        return None

    def _note(self, text: str, signal_id: str | None) -> None:
        notes = self.session.journal.notes
        if not text:
            raise BadInput("The note is empty.")
        limits.check_size("The total of notes", len("".join([*notes, text]).encode()), NOTES_BYTES, "Say less.")
        notes.append(text)
        self.session.remark("note", text, signal_id=signal_id)
        if self._rounds_are_over:
            self._miss_notes(1)
        self.session.acknowledge()


def _command(reply: GateReply, verbs: Sequence[str]) -> Command:
    command = read_command(reply, verbs) if isinstance(reply, str) else reply
    if command.verb not in verbs:
        raise BadInput(f"This gate does not take `{command.verb[:40]}`.")
    if command.verb == "stop":  # by its number
        raise Stopped("halted", BY_USER)
    return command
