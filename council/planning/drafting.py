"""The first card: by rules alone, then with what the chair proposes."""

import contextlib
import re

from council.domain.card import NAMED, Card, Omission, Seat
from council.domain.errors import BadInput
from council.domain.formats import FormatSpec, Nominee, Subject
from council.domain.pack import Pack
from council.domain.request import Request
from council.planning.commands import within_ceiling
from council.planning.edits import distinct
from council.planning.replies import CardDraft
from council.planning.roster import Bench, Seating, check_roster_size

SCRIPTS = {"Japanese": r"[\u3040-\u30ff]", "Korean": r"[\uac00-\ud7af]", "Chinese": r"[\u4e00-\u9fff]"}


def card_by_rules(subject: Subject, seating: Seating, *, budget: float, language: str | None) -> Card:
    """`budget` and `language` are the settings' defaults."""
    request, pack, spec, ceiling = subject.request, subject.pack, seating.spec, seating.bench.max_budget
    # Neither a default nor a repository can ask for more than the operator allows.
    default_cap = min(budget, pack.budget or budget, ceiling)
    seats = _roster(subject, seating)
    card = Card(
        format=request.format,
        question=request.question or request.intent or request.focus,
        seats=seats,
        chair=_chair(request, seating, seats),
        cap=within_ceiling(request.budget, ceiling) if request.budget else default_cap,
        language=request.language or pack.language or language or _language_of(request.question),
    )
    spec.begin_card(card, subject)
    check_roster_size(card, spec)
    return card


def given_roster(request: Request, pack: Pack, spec: FormatSpec) -> list[str]:
    return request.seats or request.members or (pack.seats if spec.takes_project_seats else [])


def with_draft(card: Card, draft: CardDraft, request: Request, seating: Seating, *, roster_is_given: bool) -> Card:
    """Bad references in the chair's draft are dropped, and a short roster is filled from the one by rules."""
    card, spec, bench = card.model_copy(deep=True), seating.spec, seating.bench
    card.question = draft.question if draft.has_goal else ""
    options = distinct(draft.options)
    card.options = options if len(options) > 1 else []
    card.non_goals, card.settled_when = draft.non_goals, draft.settled_when
    card.wrong_tool, card.lessons = draft.wrong_tool, draft.lessons
    if draft.mode and not spec.mode_asked(request) and (card.artifact or draft.mode != "improve"):
        card.mode = draft.mode
    if spec.seats in ("roles", "viewpoints") and not roster_is_given:
        card.seats = _drafted_roster(card, draft, request, seating)
        seated = {seat.role for seat in card.seats}
        left_off = {out.role: out.why for out in draft.left_off if out.role in bench.roles and out.role not in seated}
        card.left_off = [Omission(name=role, why=why) for role, why in left_off.items()]
        if card.lessons and not request.model:
            wanted = {pick.role: pick.model for pick in draft.seats if pick.model in remembered_model_choices(bench)}
            for seat in card.seats:
                seat.model = wanted.get(seat.role, seat.model)
    return card


def _drafted_roster(card: Card, draft: CardDraft, request: Request, seating: Seating) -> list[Seat]:
    picks, sizes = seating.spec.drafted_roster(card, request, seating.bench.roles)
    picks += [Nominee(pick.role, pick.why) for pick in draft.seats]
    picks += [Nominee(viewpoint.name, ground=viewpoint.holds) for viewpoint in draft.viewpoints]
    fill = [Nominee(seat.role, seat.why, seat.ground) for seat in card.seats]
    seats: list[Seat] = []
    for nominees, room in ((picks, max(sizes)), (fill, min(sizes))):
        for nominee in nominees:
            if len(seats) < room:
                with contextlib.suppress(BadInput):
                    _add_seat(seats, nominee._replace(name=nominee.name.replace("=", " ")), seating)
    return seats


def remembered_model_choices(bench: Bench) -> list[str]:
    """The models to which a lesson may move a seat: only those of providers that the user configured."""
    catalog = bench.catalog
    return list(dict.fromkeys(catalog.resolve(p, tier) for p in catalog.configured for tier in ("deep", "standard")))


def _chair(request: Request, seating: Seating, seats: list[Seat]) -> str:
    catalog = seating.bench.catalog
    if request.chair:
        return catalog.resolve(request.chair, "deep")
    # Members that were named are the only providers that the user chose to show this to.
    has_named_members = request.members or (request.seats and seating.spec.seats == "models")
    if (has_named_members or not catalog.configured) and not request.model and seats:
        return seats[0].model
    return seating.default_model("deep")


def _roster(subject: Subject, seating: Seating) -> list[Seat]:
    spec, bench, seats = seating.spec, seating.bench, list[Seat]()
    given = [Nominee(name, NAMED) for name in given_roster(subject.request, subject.pack, spec)]
    for nominee in given or spec.roster(subject, bench.roles, bench.catalog):
        _add_seat(seats, nominee, seating)
    return seats


def _add_seat(seats: list[Seat], nominee: Nominee, seating: Seating) -> None:
    seats.append(seat := seating.seat(nominee.name, seats, nominee.why))
    seat.ground = nominee.ground or seat.ground


def _language_of(text: str) -> str | None:
    """Named only where the script tells. Otherwise seats are told to follow the request."""
    words = len(re.findall(r"[A-Za-z]+", text))
    return next((name for name, script in SCRIPTS.items() if len(re.findall(script, text)) > words / 2), None)
