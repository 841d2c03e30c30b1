"""A council's decision as a record in MADR form. The headings are MADR's, so they stay English for its tools."""

import json
from collections.abc import Iterable

from council.domain import votes
from council.domain.formats import FormatSpec, Reasoning
from council.domain.minutes import Minutes, Voted
from council.domain.record import Record
from council.domain.shortening import clipped
from council.render.log import title_of
from council.render.markdown import block, bullets, joined, line, printable, section, span, steps

ID, FORMAT, ROLES = "council-id", "council-format", "council-roles"
"""In the front matter, for a follow-up."""
STANDS = {"stands": "That decision stands.", "amended": "It amends that decision.", "reversed": "It supersedes that."}


def render_decision_record(record: Record, minutes: Minutes, spec: FormatSpec, earlier_file: str | None = None) -> str:
    """`earlier_file` is the record of the council that this one follows up, if the same folder has it."""
    reasoning, card = spec.reasoning(record), record.card
    options = list(reasoning.options) or [(name, "") for name in (card.options if card else [])]
    non_goals = [f"Not a goal: {goal}" for goal in (card.non_goals if card else [])]
    dissent = minutes.dissent if isinstance(minutes, Voted) else None
    objection = [f"{dissent.seat} objects: {dissent.words}"] if dissent else []
    text = joined(
        _front_matter(record),
        f"# {line(title_of(record, spec))}",
        section("Context and Problem Statement", block(clipped(card.question if card else record.question, 4000))),
        section("Decision Drivers", bullets([*reasoning.drivers, *non_goals])),
        section("Considered Options", bullets(name for name, _ in options)),
        section("Decision Outcome", *_outcome(minutes, reasoning)),
        section("Consequences", bullets(_consequences(reasoning, objection)), level=3),
        section("Confirmation", bullets(reasoning.checks), level=3),
        section("Pros and Cons of the Options", *(_option(minutes, *option) for option in options)),
        section(
            "More Information",
            _origin(record, minutes, earlier_file),
            section("Reversal Triggers", bullets(reasoning.reversal_triggers), level=3),
            section("Open Points", bullets(reasoning.open_points), level=3),
            section("Next Steps", steps(reasoning.next_steps), level=3),
        ),
    )
    return text + "\n"


def _front_matter(record: Record) -> str:
    """A decision that no person approved, or that not all seats were there for, is only proposed."""
    seats = (f"{seat.role} ({seat.model})" for seat in record.seats if seat.state == "ready")
    fields = {
        "status": "proposed" if record.unattended or record.incomplete else "accepted",
        "date": f"{record.ended or record.started:%Y-%m-%d}",
        "decision-makers": _quoted(record.requested_by) if record.requested_by else "",
        "consulted": _quoted(f"language models, as {', '.join(seats)}"),
        ID: _quoted(record.id),
        FORMAT: record.format,
        ROLES: _quoted([seat.role for seat in record.seats]),
    }
    return "\n".join(["---", *(f"{name}: {value}" for name, value in fields.items() if value), "---"])


def _quoted(value: str | list[str]) -> str:
    return printable(json.dumps(value, ensure_ascii=False))


def _outcome(minutes: Minutes, reasoning: Reasoning) -> list[str]:
    chosen = f'Chosen option: "{reasoning.chosen}". ' if reasoning.chosen else ""
    return [line(f"{chosen}{minutes.decision}"), line(reasoning.because), block(reasoning.detail)]


def _consequences(reasoning: Reasoning, objections: Iterable[str]) -> list[str]:
    bad = [f"Bad, because {each}" for each in objections]
    risks = [f"Bad, because of this risk: {each}" for each in reasoning.risks if each]
    return [*bad, *risks, *(f"Neutral, because it assumes: {each}" for each in reasoning.assumptions)]


def _option(minutes: Minutes, name: str, summary: str) -> str:
    """A seat names the option that it backs, so its BLOCK is a veto of another."""
    ballots = [(vote.seat, vote.final) for vote in minutes.votes if vote.final] if isinstance(minutes, Voted) else []
    judged = [
        f"{'Neutral' if ballot.stance == 'CONCERNS' else 'Good'}, because {seat} holds: {ballot.words}"
        for seat, ballot in ballots
        if ballot.option == name and ballot.words
    ]
    return section(line(name), line(summary), bullets(judged), level=3)


def _origin(record: Record, minutes: Minutes, earlier_file: str | None) -> str:
    counts = votes.tally(votes.final_ballots(minutes.votes)) if isinstance(minutes, Voted) else {}
    earlier = f"[{earlier_file}](<./{earlier_file}>)" if earlier_file else span(record.follows or "")
    follows = f" It follows up {earlier}. {STANDS.get(minutes.stands or '', '')}" if record.follows else ""
    sentences = [
        f"Language models argued this in the {record.format} council {span(record.id)}.",
        "No person approved its log." if record.unattended else "",
        f"The final vote: {', '.join(f'{name} {count}' for name, count in counts.items())}." if counts else "",
        f"The chair's confidence is {minutes.confidence}." if minutes.confidence else "",
        f"It is incomplete: {record.incomplete.rstrip('.')}." if record.incomplete else "",
    ]
    return (line(" ".join(sentences)) + follows).rstrip()
