"""The steps of `board`, which run in the workflow."""

from council.domain import votes
from council.domain.base import Json
from council.domain.card import Seat
from council.domain.minutes import Asked, BoardMinutes, Debate
from council.domain.replies.base import Reply
from council.domain.replies.board import PreMortem
from council.formats.board.answers import answers_in, picks_in
from council.formats.board.replies import Argument, BoardSynthesis, Clarification, Conflicts, Inquiry, Statement
from council.formats.board.voting import board_verdict, most_opposed
from council.meeting.calls import Ask, Said
from council.meeting.meeting import Meeting
from council.meeting.voting import consensus_survived, strongest_dissent

CLARIFYING_QUESTIONS = 3


async def run(meeting: Meeting) -> None:
    minutes = BoardMinutes()
    with meeting.until_the_cap():
        await _clarify(meeting, minutes)
        await _inquire(meeting, minutes)
        statements = await _statements(meeting, minutes)
        await _pick_conflicts(meeting, minutes, statements)
        await _debate(meeting, minutes, statements)
    votes.leave_out_the_missing(minutes.votes, meeting.roles)
    if minutes.votes:
        minutes.verdict = board_verdict(minutes.votes)
        minutes.dissent = strongest_dissent(votes.Ballot(stance=minutes.verdict), minutes.votes)
    await meeting.conclude(
        BoardSynthesis,
        lambda synthesis: BoardMinutes(**minutes.model_dump() | synthesis.model_dump()),
        reading=[said for said in meeting.heard if said.ask.kind is not Inquiry],
        given=_known(minutes) | {"verdict": minutes.verdict, "tally": votes.tally(votes.final_ballots(minutes.votes))},
    )


async def _clarify(meeting: Meeting, minutes: BoardMinutes) -> None:
    """One question at a time, so that each can follow from the last answer."""
    for number in range(1, CLARIFYING_QUESTIONS + 2):
        left = CLARIFYING_QUESTIONS - len(minutes.clarifications)
        given = _known(minutes) | {"left": left}
        reply = await meeting.chair("clarification", Clarification, round=number, given=given, effort="low")
        minutes.framing = reply.decision
        if not left or not reply.question:
            break
        minutes.clarifications.append(asked := Asked(by="chair", question=reply.question))
        meeting.minute(minutes)
        asked.answer = await meeting.gates.question(f"clarification/{number}", reply.question, str)
        if meeting.request.unattended:
            break
    meeting.minute(minutes)


async def _inquire(meeting: Meeting, minutes: BoardMinutes) -> None:
    inquiries = await meeting.round("questions", Inquiry, given=_known(minutes), effort="low")
    questions = minutes.questions = [Asked(by=said.role, question=said.reply.question) for said in inquiries]
    meeting.minute(minutes)
    listed = "\n".join(f"{number}. {asked.question} ({asked.by})" for number, asked in enumerate(questions, 1))
    text = f"The decision: {minutes.framing}\n\nThe advisors ask. Answer any of these, by number.\n\n{listed}"
    answers = await meeting.gates.question("questions", text, lambda c: answers_in(c, len(questions)), "1. ANSWER")
    if answers:
        minutes.remarks = answers.get(0, "")
        for number, asked in enumerate(questions, 1):
            asked.answer = answers.get(number)
        meeting.minute(minutes)


async def _statements(meeting: Meeting, minutes: BoardMinutes) -> list[Said[Statement]]:
    statements = await meeting.round("statements", Statement, given=_known(minutes))
    for said in statements:
        ballot = votes.Ballot(stance=said.reply.verdict, words=said.reply.summary or said.reply.text)
        minutes.votes.append(votes.Vote(seat=said.role, blind=ballot, final=ballot))
    meeting.minute(minutes)
    return statements


async def _pick_conflicts(meeting: Meeting, minutes: BoardMinutes, statements: list[Said[Statement]]) -> None:
    choices = {"peers": meeting.roles}
    found = await meeting.chair("conflicts", Conflicts, reading=statements, given=_known(minutes), choices=choices)
    conflicts = minutes.conflicts = [Debate(**conflict.model_dump()) for conflict in found.conflicts]
    for conflict in conflicts:
        conflict.advisors = most_opposed(conflict.advisors, minutes.votes)
    meeting.minute(minutes)
    picks = None
    if len(conflicts) > 2:
        listed = "\n".join(f"{number}. {each.topic}\n   {each.sides}" for number, each in enumerate(conflicts, 1))
        text = f"Pick two or three conflicts to debate. `skip` takes the first two.\n\n{listed}"
        picks = await meeting.gates.question("conflicts", text, lambda c: picks_in(c, len(conflicts)), "1, 3")
    for number, conflict in enumerate(conflicts, 1):
        conflict.picked = number in (picks or (1, 2))


async def _debate(meeting: Meeting, minutes: BoardMinutes, statements: list[Said[Statement]]) -> None:
    picked = [(number, conflict) for number, conflict in enumerate(minutes.conflicts, 1) if conflict.picked]
    if picked and votes.is_unanimous(vote.blind for vote in minutes.votes):
        minutes.challenger = picked[0][1].advisors[0]
    meeting.minute(minutes)
    asks: list[Ask[Reply]] = [
        Ask(
            seat,
            "debates",
            Argument,
            topic=f"conflict {number}",
            reading=statements,
            to=conflict.advisors,
            given=_known(minutes) | {"conflict": conflict.model_dump(), "challenger": minutes.challenger},
        )
        for number, conflict in picked
        for seat in meeting.seats
        if seat.role in conflict.advisors
    ]
    # In a context of its own, since the facilitator gives no opinion.
    examiner = Seat(role="pre-mortem", model=meeting.card.chair, ground="how the plan failed, seen from two years on")
    asks.append(Ask(examiner, "pre-mortem", PreMortem, reading=statements, given=_known(minutes), optional=True))
    by_seat = {vote.seat: vote for vote in minutes.votes}
    for said in await meeting.wave(asks):
        if isinstance(reply := said.reply, PreMortem):
            minutes.pre_mortem = reply
        # An advisor may be in several debates at once. Holding firm in one does not undo a change in another.
        elif isinstance(reply, Argument) and reply.verdict != by_seat[said.role].blind.stance:
            ballot = votes.Ballot(stance=reply.verdict, words=reply.summary or reply.text)
            by_seat[said.role].recast(ballot, reply.changed_by)
    if minutes.challenger in meeting.roles:
        minutes.consensus_survived = consensus_survived(minutes.votes)
    if not minutes.pre_mortem:
        meeting.attendance.add_gap(f"no pre-mortem: {meeting.failures[examiner.role]}")
    meeting.minute(minutes)


def _known(minutes: BoardMinutes) -> Json:
    return minutes.model_dump(include={"framing", "clarifications", "questions", "remarks"})
