"""What a format is written over. Rounds, missing seats, the budget, notes and the log's preview are handled here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from council.domain.base import Json, digest
from council.domain.card import Card, Seat
from council.domain.errors import BadInput
from council.domain.events import ItemsListed, LogDrafted, Minuted
from council.domain.formats import FormatSpec
from council.domain.minutes import AnyMinutes
from council.domain.replies.base import Choices, Reply
from council.meeting.attendance import Attendance
from council.meeting.budget import Budget, WrapUp
from council.meeting.calls import Ask, R, Said
from council.meeting.gates import Gates
from council.meeting.items import items_of
from council.meeting.messages import DRAFT_LOG, Call, Prepared
from council.meeting.replies import Conclusion
from council.meeting.reseating import Reseatings
from council.meeting.session import Session, Stopped
from council.meeting.shares import Shares
from council.planning import estimates
from council.planning.commands import Command

C = TypeVar("C", bound=Conclusion)
NO_ROOM = "The spending cap left no room for its answer."


def _whole(command: Command) -> Command:
    if command.verb == "amend" and not command.argument.strip():
        raise BadInput("The amendment is empty. Say what the chair should change.")
    return command


class Meeting:
    def __init__(
        self, session: Session, gates: Gates, prepared: Prepared, spec: FormatSpec, card: Card, brief: str | None = None
    ) -> None:
        self.session, self.gates, self.card, self.brief = session, gates, card, brief
        self.request, self.place, self.record = prepared.request, prepared.place, session.record
        self.spec = spec
        self.attendance = Attendance(session, gates, card, prepared, spec)
        self.budget = Budget(session, gates, card, prepared)
        self.heard: list[Said[Reply]] = []
        """Every seat's reply so far, round by round."""
        self.failures: dict[str, str] = {}
        """The causes of optional calls' failures, by role."""
        self._reseatings = Reseatings(session, card, self.attendance)
        self._notes_heard = 0
        self._answered: list[Said[Reply]] = []

    @property
    def seats(self) -> list[Seat]:
        return self.attendance.present

    @property
    def roles(self) -> list[str]:
        return [seat.role for seat in self.seats]

    def minute(self, minutes: AnyMinutes) -> None:
        self.session.emit(Minuted(minutes=minutes))

    @contextmanager
    def until_the_cap(self) -> Iterator[None]:
        """On `wrap up`, the rounds inside are cut short and the council is marked incomplete."""
        try:
            yield
        except WrapUp as wrap_up:
            self.attendance.add_gap(str(wrap_up))

    async def round(self, phase: str, kind: type[R], **how: Any) -> list[Said[R]]:
        """Asks every present seat the same. Without `reading`, the round is blind."""
        return await self.wave([Ask(seat, phase, kind, **how) for seat in self.seats])

    async def chair(self, phase: str, kind: type[R], **how: Any) -> R:
        """Unless told otherwise, the chair reads all that the seats have said."""
        how.setdefault("reading", self.heard.copy())
        (said,) = await self.wave([Ask(None, phase, kind, **how)])
        return said.reply

    async def wave(self, asks: Sequence[Ask[R]], *, reserved: bool = False) -> list[Said[R]]:
        """Makes the calls at once, and gives the replies in the order asked. A missing seat has none.

        `reserved`: the cap was set with this wave in mind, so it is not checked again.
        """
        if not (asks := self._reseatings.staying(asks, 0)):
            return []
        journal, stage = self.session.journal, asks[0].stage
        reserve = 0.0 if reserved else self._log_reserve(len(asks))
        shares = Shares(self.budget, self.estimate, stage, reserve, reserved=reserved)
        await self.budget.open_stage(stage, self.estimate(asks), reserve, reserved=reserved)
        self.session.check_halt()
        self.session.begin(stage)
        notes = journal.notes[: journal.begun.setdefault(stage, len(journal.notes))]
        if any(ask.seat for ask in asks):
            self._notes_heard = len(notes)
        said: dict[str, Said[R]] = {}
        for retries in count():
            open_asks = [ask for ask in self._reseatings.staying(asks, retries) if ask.step not in said]
            after = self._after(asks[0])
            calls = [(ask, self._call(ask, notes, after, retries)) for ask in open_asks]
            answers, again = await self._attempt(f"{stage}/{retries}", calls, shares)
            said |= {answer.ask.step: answer for answer in answers}
            if not again:
                break
        replies = [said[ask.step] for ask in asks if ask.step in said]
        self.heard += [reply for reply in replies if reply.ask.seat]
        self._answered += replies
        if self.budget.wrapped_up and not replies:
            self.budget.check_wrapped_up()
        return replies

    def estimate(self, asks: Sequence[Ask[Reply]]) -> float:
        calls = [
            (
                self.card.models[self.attendance.model_of(ask.role)],
                ask.own_tokens + self._tools(ask) * estimates.TOOL_TOKENS,
            )
            for ask in asks
        ]
        return estimates.wave_cost(calls, self.card.brief_tokens).against_cap

    def _log_reserve(self, further_replies: int) -> float:
        heard = 0 if self.spec.has_findings else sum(said.tokens for said in self.heard)
        return estimates.log_reserve(
            self.card, heard + min(further_replies, len(self.card.seats)) * estimates.REPLY_TOKENS
        )

    async def conclude(
        self,
        kind: type[C],
        write: Callable[[C], AnyMinutes],
        *,
        given: Json | None = None,
        choices: Choices | None = None,
        **how: Any,
    ) -> None:
        """The chair writes the log, and revises it until the user saves it. `write` turns its reply into minutes."""
        choices = (choices or {}) | {"earlier": ["yes"] * bool(self.request.follows)}
        given = (given or {}) | {"incomplete": self.record.incomplete, "follow_up": bool(self.request.follows)}
        how = {"reading": self.heard.copy(), "prompt": f"{self.card.format}/log"} | how
        self.gates.end_rounds(self._notes_heard)
        amendments: list[str] = []
        draft: Json | None = None
        while True:
            asked = given | {"amendments": amendments.copy(), "draft": draft}
            ask = Ask(
                None, "log", kind, round=len(amendments) + 1 if draft else None, given=asked, choices=choices, **how
            )
            try:
                (said,) = await self.wave([ask], reserved=draft is None)
            except WrapUp:
                self.session.remark("notice", "The cap left no room for the amendment.", old_notice=True)
            else:
                draft, minutes = said.reply.model_dump(), write(said.reply)
                minutes.decision = minutes.decision or said.reply.decision
                minutes.stands, minutes.ref = said.reply.stands, said.ref
                self.minute(minutes)
            if not (amendment := await self.preview()):
                return
            amendments.append(amendment)

    async def preview(self) -> str | None:
        """The user's amendment, or None on `save`."""
        if (items := items_of(self.record, self.spec, filing=self.request.files_items)) != self.record.items:
            self.session.emit(ItemsListed(items=items))
        self.session.begin("preview")
        log = ""
        if not self.request.unattended:
            log = (await self.session.run_local_activity(DRAFT_LOG, self.record)).log
            self.session.emit(LogDrafted(log=log))
        verbs = ["save", "amend", "discard"]
        command: Command = await self.gates.choose("log", "log", log, verbs, _whole, unattended="save")
        if command.verb == "discard":
            raise Stopped("discarded", "The user discarded the log.")
        return command.argument if command.verb == "amend" else None

    async def _attempt(self, key: str, calls: list[tuple[Ask[R], Call]], shares: Shares) -> tuple[list[Said[R]], bool]:
        """The answers, and whether the user wants the failed calls tried again."""
        journal = self.session.journal
        by_step: dict[str, str] = {}
        by_role: dict[str, str] = {}

        def on_failure(ask: Ask[R], cause: str) -> None:
            by_step[ask.step] = cause
            if ask.optional:
                self.failures[ask.role] = cause
            else:
                by_role[ask.role] = cause
                self.attendance.mark(ask.role, cause)

        earlier = journal.failures.get(key, {})
        for ask, _ in calls:
            if ask.step in earlier:
                on_failure(ask, earlier[ask.step])
        fresh = [(ask, call) for ask, call in calls if ask.step not in earlier]
        answers, unpaid = await shares.spend(fresh, self.card.brief_tokens if self.brief else 0, on_failure)
        for ask in unpaid:
            if ask.optional:
                self.failures[ask.role] = NO_ROOM
            else:
                self.attendance.mark(ask.role, NO_ROOM)
        if by_role:
            return answers, await self.attendance.settle(key, by_role, by_step)
        if by_step:
            journal.failures[key] = by_step
        return answers, False

    def _tools(self, ask: Ask[Reply]) -> bool:
        return ask.tools and self.card.tools

    def _after(self, ask: Ask[Reply]) -> str:
        now = (ask.phase, ask.round)
        return digest(sorted(said.ref for said in self._answered if (said.ask.phase, said.ask.round) != now))

    @cached_property
    def _approved(self) -> str:
        card = self.session.journal.card or self.card
        seats = [(seat.role, seat.model, seat.ground) for seat in card.seats]
        return digest(card.question, card.options, card.non_goals, card.settled_when, card.lessons, seats, card.chair)

    def _call(self, ask: Ask[Reply], notes: list[str], after: str, retries: int) -> Call:
        # Round by round, and within a round in an order of the reader's own, so that no seat always speaks first.
        stages = list(dict.fromkeys(said.ask.stage for said in ask.reading))
        reading = sorted(
            ask.reading,
            key=lambda said: (stages.index(said.ask.stage), digest(self.record.id, ask.role, said.ask.step)),
        )
        return Call(
            place=self.place,
            step=ask.step,
            seat=ask.seat,
            model=self.card.models[self.attendance.model_of(ask.role)],
            prompt=ask.prompt or f"{self.card.format}/{ask.phase}",
            reply=ask.kind.__name__,
            brief=self.brief,
            material=ask.material,
            reading=[said.heard_by(ask) for said in reading],
            given=ask.given,
            choices=ask.choices,
            notes=notes,
            language=self.card.language,
            tools=self._tools(ask),
            effort=ask.effort,
            card=self._approved,
            after=after,
            resumed=self.session.journal.resumed,
            retries=retries,
        )
