"""The steps of `design`, which run in the workflow."""

from council.domain import votes
from council.domain.base import Json
from council.domain.minutes import Asked, DesignMinutes
from council.domain.replies.base import Choices
from council.formats.design import disagreements as disputes
from council.formats.design.decision import decided
from council.formats.design.first_release import agenda_of_all_concerned
from council.formats.design.options import NEITHER, cast_blind_votes, crossed, options_of
from council.formats.design.replies import Arbitration, CrossTalk, Decision, Grouping, Moderation, Opening
from council.meeting.calls import Ask, Said
from council.meeting.meeting import Meeting
from council.meeting.voting import consensus_survived

COUNSEL = "legal-compliance"


async def run(meeting: Meeting) -> None:
    minutes = DesignMinutes()
    with meeting.until_the_cap():
        await _openings(meeting, minutes)
        await _name_the_options(meeting, minutes)
        _choose_a_challenger(meeting, minutes)
        await _cross_talk(meeting, minutes)
        await _arbitration(meeting, minutes)
    await _escalations(meeting, minutes)
    votes.leave_out_the_missing(minutes.votes, meeting.roles)
    await _conclude(meeting, minutes)


async def _openings(meeting: Meeting, minutes: DesignMinutes) -> None:
    choices = _choices(meeting, minutes)
    choices |= _added_since_release(meeting, {"proposals": ["yes"] * (not meeting.card.options)})
    for said in await meeting.round("openings", Opening, choices=choices, tools=True):
        ballot = _ballot(said.reply, meeting.card.options)
        minutes.votes.append(votes.Vote(seat=said.role, blind=ballot, final=ballot))


async def _name_the_options(meeting: Meeting, minutes: DesignMinutes) -> None:
    if meeting.card.options or meeting.card.models[meeting.card.chair].tiny or _begun_by_release(meeting):
        return
    meeting.minute(minutes)
    peers = [vote.seat for vote in minutes.votes]
    grouping = await meeting.chair("options", Grouping, choices={"peers": peers}, effort="low")
    minutes.options = options_of(grouping, minutes.votes)
    cast_blind_votes(minutes.votes, minutes.options)


def _choose_a_challenger(meeting: Meeting, minutes: DesignMinutes) -> None:
    """Only an option can be backed unanimously: seats that all have concerns need agree on nothing."""
    blind = [vote.blind for vote in minutes.votes]
    if votes.is_unanimous(blind) and (blind[0].option or _begun_by_release(meeting)):
        # The seat with the gravest doubts makes the most honest opponent.
        minutes.challenger = max(reversed(minutes.votes), key=lambda vote: votes.SEVERITY[vote.blind.stance]).seat
    meeting.minute(minutes)


async def _cross_talk(meeting: Meeting, minutes: DesignMinutes) -> None:
    agenda: dict[str, list[str]] = {role: [] for role in meeting.roles}
    for number in range(1, meeting.card.cross_talk_rounds + 1):
        replies = await _exchange(meeting, minutes, number, agenda)
        votes_moved = _recount(meeting, minutes, replies)
        moderation = await meeting.chair(
            "disagreements",
            Moderation,
            round=number,
            given=_standing(meeting, minutes) | {"last": number == meeting.card.cross_talk_rounds},
            choices={"peers": meeting.roles, "ids": disputes.IDS, "open": disputes.open_ids(minutes.disagreements)},
        )
        list_moved = disputes.update(minutes.disagreements, moderation, meeting.roles)
        meeting.minute(minutes)
        agenda = disputes.agenda(minutes.disagreements, moderation, meeting.roles)
        if _begun_by_release(meeting):
            mail = [(said.role, letter.to) for said in replies for letter in said.reply.mail if letter.needs_answer]
            agenda = agenda_of_all_concerned(minutes.disagreements, moderation, mail, meeting.roles)
        if not (agenda and disputes.open_ids(minutes.disagreements) and (votes_moved or list_moved)):
            return


async def _exchange(
    meeting: Meeting, minutes: DesignMinutes, number: int, agenda: dict[str, list[str]]
) -> list[Said[CrossTalk]]:
    given: Json = {"round": number, "challenger": minutes.challenger}
    given |= _added_since_release(meeting, minutes.model_dump(include={"options"}))
    choices = _choices(meeting, minutes) | _added_since_release(meeting, {"redesigns": ["yes"]})
    return await meeting.wave(
        [
            Ask(
                seat,
                "cross-talk",
                CrossTalk,
                round=number,
                reading=meeting.heard.copy(),
                given=given | {"agenda": agenda[seat.role]},
                choices=choices,
                tools=True,
            )
            for seat in meeting.seats
            if seat.role in agenda
        ]
    )


async def _arbitration(meeting: Meeting, minutes: DesignMinutes) -> None:
    if still_open := disputes.open_ids(minutes.disagreements):
        choices = {"open": still_open, "winners": [*(seat.role for seat in meeting.card.seats), "none"]}
        given, tools = _standing(meeting, minutes), not _begun_by_release(meeting)
        arbitration = await meeting.chair("arbitration", Arbitration, given=given, choices=choices, tools=tools)
        disputes.rule(minutes.disagreements, arbitration)
        meeting.minute(minutes)


async def _escalations(meeting: Meeting, minutes: DesignMinutes) -> None:
    rulings = [each.ruling for each in minutes.disagreements if each.ruling]
    questions = [ruling.ruling for ruling in rulings if ruling.kind == "ESCALATE"]
    if not _begun_by_release(meeting):
        questions = [disputes.without_ids(each, minutes.disagreements, _all_said(meeting)) for each in questions]
    minutes.escalations = [Asked(by="chair", question=question) for question in questions]
    if demands := _demands_for_a_lawyer(meeting):
        minutes.escalations.append(Asked(by=COUNSEL, question="This needs a lawyer: " + "\n\n".join(demands)))
    for number, escalation in enumerate(minutes.escalations):
        meeting.session.begin("escalation")
        meeting.minute(minutes)
        escalation.answer = await meeting.gates.question(f"escalation/{number}", escalation.question, str)


def _demands_for_a_lawyer(meeting: Meeting) -> list[str]:
    counsel = [said.reply for said in meeting.heard if said.role == COUNSEL and isinstance(said.reply, Opening)]
    if _begun_by_release(meeting):
        return [reply.for_a_lawyer for reply in counsel if reply.for_a_lawyer][-1:]
    return list(dict.fromkeys(reply.demand for reply in counsel if reply.demand))


def _all_said(meeting: Meeting) -> str:
    """By the user and the seats."""
    asked = [meeting.request.question, meeting.card.question, *meeting.card.options]
    return "\n".join([*asked, *(said.reply.prose() for said in meeting.heard)])


async def _conclude(meeting: Meeting, minutes: DesignMinutes) -> None:
    options, words = _options(meeting, minutes), dict.fromkeys(meeting.roles, "")
    for said in meeting.heard:
        words[said.role] = f"{words.get(said.role, '')}\n{said.reply.prose()}"
    outcomes = [*options, NEITHER] if options else []
    await meeting.conclude(
        Decision,
        lambda decision: decided(minutes, decision, options, words, _all_said(meeting)),
        given=_standing(meeting, minutes),
        choices={"outcomes": outcomes} | _added_since_release(meeting, {"peers": meeting.roles}),
    )


def _recount(meeting: Meeting, minutes: DesignMinutes, replies: list[Said[CrossTalk]]) -> bool:
    by_seat = {vote.seat: vote for vote in minutes.votes}
    options = _options(meeting, minutes)
    moved = [
        by_seat[said.role].recast(_ballot(said.reply, options), said.reply.changed_by, said.reply.new_design)
        for said in replies
    ]
    votes.leave_out_the_missing(minutes.votes, meeting.roles)
    if any(said.role == minutes.challenger for said in replies) or minutes.consensus_survived is not None:
        minutes.consensus_survived = consensus_survived(minutes.votes)
    meeting.minute(minutes)
    return any(moved)


def _ballot(reply: Opening, options: list[str]) -> votes.Ballot:
    words = " ".join(
        [reply.proposal or reply.summary or reply.text, *[reply.failure_scenario] * (reply.counted == "BLOCK")]
    )
    return votes.Ballot(stance=reply.counted, option=reply.option if reply.option in options else None, words=words)


def _options(meeting: Meeting, minutes: DesignMinutes) -> list[str]:
    return meeting.card.options or [option.name for option in minutes.options]


def _choices(meeting: Meeting, minutes: DesignMinutes) -> Choices:
    lawyer = ["yes"] * (COUNSEL in meeting.roles)
    return {"options": _options(meeting, minutes), "peers": meeting.roles, "lawyer": lawyer}


def _standing(meeting: Meeting, minutes: DesignMinutes) -> Json:
    """What code has counted and the chair has listed so far, for the chair's prompts."""
    return {
        "votes": [{"seat": v.seat, "blind": str(v.blind), "final": str(v.final or "no vote")} for v in minutes.votes],
        **minutes.model_dump(include={"disagreements", "escalations", "challenger"}),
        **_added_since_release(meeting, minutes.model_dump(include={"options"}) | {"crossed": crossed(minutes.votes)}),
    }


def _begun_by_release(meeting: Meeting) -> bool:
    return meeting.session.journal.begun_by_release


def _added_since_release(meeting: Meeting, additions: Json) -> Json:
    """A council that the first release began asks what it asked then, so that its stored answers still fit."""
    return {} if _begun_by_release(meeting) else additions
