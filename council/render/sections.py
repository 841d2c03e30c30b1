"""Sections of the log that several formats have."""

from collections.abc import Iterable

from council.domain import votes
from council.domain.minutes import Minutes, Voted
from council.domain.record import Item, Record
from council.domain.replies.perspectives import Difference
from council.domain.shortening import clipped
from council.render.markdown import bullets, joined, line, table
from council.render.words import Words


def decision(minutes: Minutes, words: Words, *parts: str, facts: Iterable[str] = (), heading: str = "decision") -> str:
    if not minutes.decision:
        return ""
    confidence = f"{words('confidence')}: **{words(minutes.confidence)}**" if minutes.confidence else ""
    return words.section(heading, line(minutes.decision), *parts, " · ".join(filter(None, (confidence, *facts))))


def question(record: Record, words: Words) -> str:
    card = record.card
    text = card.question if card else record.question
    lists = [(words("options"), card.options), (words("non_goals"), card.non_goals)] if card else []
    facts = (f"{name}: {'; '.join(item.rstrip('.') for item in items)}" for name, items in lists if items)
    return words.section("question", line(clipped(text, 1500)), bullets(facts))


def roster(record: Record, words: Words) -> str:
    """Each seat with its last stated position."""
    first = {turn.seat: turn for turn in reversed(record.turns) if turn.summary}
    last = {turn.seat: turn for turn in record.turns if turn.summary and turn.phase != "challenges"}
    rows = []
    for seat in record.seats:
        turn = last.get(seat.role) or first.get(seat.role)
        stance, position = (turn.stance or "", turn.summary) if turn else ("", "")
        rows.append((seat.title or seat.role, seat.model, stance, seat.reason or position))
    return words.section("roster", table([words("seat"), words("model"), words("verdict"), words("position")], rows))


def tally(minutes: Voted, words: Words) -> str:
    counts = votes.tally(votes.final_ballots(minutes.votes))
    between = "; " if any("," in name for name in counts) else ", "
    listed = between.join(f"{name} {count}" for name, count in counts.items())
    return line(f"{words('vote')}: {listed}") if counts else ""


def vote_table(record: Record, minutes: Voted, words: Words, *notes: str) -> str:
    if not minutes.votes:
        return roster(record, words)
    by_seat = {vote.seat: vote for vote in minutes.votes}
    rows = []
    for seat in record.seats:
        vote = by_seat.get(seat.role)
        blind = vote.blind if vote else words("no_vote")
        final = vote.final if vote and vote.final else words("no_vote")
        change = _change_of_mind(vote, words) if vote and vote.changed else ""
        rows.append((seat.title or seat.role, seat.model, blind, final, change))
    header = [words(key) for key in ("seat", "model", "blind", "final", "changed_on")]
    tested = {True: "survived", False: "broke", None: "untested"}[minutes.consensus_survived]
    remarks = [
        words(tested, seat=minutes.challenger) if minutes.challenger else "",
        words("not_proof") if votes.is_unanimous(votes.final_ballots(minutes.votes)) else "",
        *notes,
    ]
    return words.section("roster", table(header, rows), line(" ".join(remarks)))


def _change_of_mind(vote: votes.Vote, words: Words) -> str:
    evidence = vote.changed_by or words("no_evidence")
    return f"{evidence.rstrip('.')}. {words('now_proposes')}: {vote.redesign}" if vote.redesign else evidence


def dissent(record: Record, minutes: Voted, words: Words) -> str:
    if not minutes.dissent:
        return ""
    titles = {seat.role: seat.title for seat in record.seats}
    final = next((vote.final for vote in minutes.votes if vote.seat == minutes.dissent.seat), None)
    # Under this heading, APPROVE would read as approval of the decision.
    backed = final.option if final and final.stance == "APPROVE" else None
    stance = words("backed", option=backed) if backed else minutes.dissent.stance
    who = line(f"**{titles.get(minutes.dissent.seat) or minutes.dissent.seat}** ({stance}):")
    return words.section("dissent", joined(who, f"> {line(minutes.dissent.words)}"))


def differences(listed: Iterable[Difference]) -> str:
    return bullets(f"{each.topic} {each.why}" for each in listed)


def filing(item: Item | None, words: Words) -> str:
    """Where an item is in the tracker, to append to its line."""
    return f" ({item.id or words('to_file' if item.state == 'to file' else 'unfiled')})" if item else ""
