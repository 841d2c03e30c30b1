"""From a request to the card and its brief."""

import asyncio
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from council.activities.dependencies import Dependencies
from council.activities.resuming import begin_again, resume
from council.activities.stored_answers import all_answers, cost_of_rounds, stored_cost
from council.domain.card import Card
from council.domain.errors import BadInput
from council.domain.events import Opened
from council.domain.names import UPLOADS
from council.domain.record import Record
from council.domain.request import ID_PATTERN, Request
from council.findings.shared_dismissals import shared_dismissals
from council.hosts.tracking import tracker_key
from council.intake.case import DISMISSED, Case
from council.intake.packing import REQUEST, context_name, fingerprint_of, masked, pack
from council.intake.policy import no_member_configured
from council.meeting.journal import EDITION, JOURNAL, Journal
from council.meeting.messages import OnCard, Place, Prepare, Prepared, Settled
from council.planning.drafting import given_roster
from council.render.log_folder import BRIEF
from council.render.markdown import printable, some
from council.storage.logs import RECORD
from council.storage.project_budgets import remember_budget
from council.storage.spending import Month

SHOWN = {"format", "unattended", "fail_on", "requested_by", "follows"}
"""The fields of a request that its record repeats."""


async def prepare(deps: Dependencies, given: Prepare) -> Prepared:
    council, settings = given.council, deps.settings
    _check_id(council)
    folder = deps.store.council(council)
    deps.forget(council)
    journal = Journal(edition=EDITION)
    if given.request.resume:
        request = Request.model_validate_json(await deps.need(council, REQUEST))
        journal = Journal.model_validate_json(await deps.need(council, JOURNAL))
        journal.resumed, journal.held = True, None
    elif (request := given.request).snapshot:
        await _check_snapshot(deps, council, request)
        await folder.put(REQUEST, request := masked(request))
    if request.snapshot is None:
        await folder.put(REQUEST, request := await _packed(deps, council, request, is_new=not journal.resumed))
    place = Place(council=council, snapshot=request.snapshot or "")
    try:
        case = await deps.case(place)
        shared_dismissals(case.snapshot.attachment(DISMISSED))  # a broken file is refused before money is spent
        bench = case.bench()
        card, request, policy = journal.card, case.request, case.snapshot.pack.policy
        if policy and policy.members and not (card or request.members):
            raise no_member_configured(policy)
        if not card and (first := await asyncio.to_thread(case.first_card, bench)):
            await deps.providers.read_lists(first.model_names)
            card, _ = await asyncio.to_thread(case.settled, first)
        answers = await all_answers(folder)
        if given.request.resume:
            spent = journal.carried + stored_cost(answers, journal)
            await resume(deps, council, case, journal, card, given.request, spent)
            await begin_again(deps, council, journal, answers)
        else:
            await _check_month(deps, case, card)
    except BadInput:
        if not (given.request.resume or await all_answers(folder)):
            await folder.clear()
        raise
    packed = case.snapshot.pack
    saved = await deps.store.saved(council).load(RECORD, Record) if journal.resumed else None
    return Prepared(
        place=place,
        request=request,
        opened=_opened(case),
        bench=bench,
        card=journal.card or card,
        roster_is_given=bool(given_roster(request, packed, case.spec)),
        has_lessons=any(source.kind in ("note", "decision") for source in packed.sources),
        files=case.changed_files(),
        commit=case.change.head if case.change else None,
        gate_seconds=timedelta(days=settings.gate_days).total_seconds(),
        journal=journal,
        has_monthly_budget=bool(case.monthly_budgets),
        notifies=bool(settings.notify),
        stored=stored_cost(answers, journal),
        stored_rounds=cost_of_rounds(answers),
        conversation=saved.conversation if saved else [],
    )


async def set_aside(deps: Dependencies, given: Prepare) -> Opened:
    """Keeps the request of a council that is halted before `prepare` has ended, so that it can be resumed."""
    council, request = given.council, masked(given.request)
    _check_id(council)
    await (_check_snapshot if request.snapshot else _make_room)(deps, council, request)
    await deps.store.council(council).put(REQUEST, request)
    if request.snapshot:
        return _opened(await deps.case(Place(council=council, snapshot=request.snapshot)))
    return Opened(
        **request.model_dump(include={*SHOWN, "project", "change"}),
        question=request.question or request.pr or "",
        started=datetime.now(UTC),
        fingerprint=fingerprint_of(request),
    )


def _check_id(council: str) -> None:
    if not re.fullmatch(ID_PATTERN, council):
        raise BadInput("A council's id, which is the workflow id, is 1 to 64 letters, digits, `-` or `_`.")


async def _check_snapshot(deps: Dependencies, council: str, request: Request) -> None:
    """A snapshot's name stands in the history. Knowing it must not let anyone put another question to its files."""
    before = await deps.store.council(council).load(REQUEST, Request)
    if before and before.snapshot == request.snapshot and before != masked(request):
        raise BadInput("This id's snapshot belongs to another request. Choose another id.")


async def _make_room(deps: Dependencies, council: str, request: Request) -> None:
    """For a caller that uses the id of a closed workflow again. What an unfinished council has paid for stays."""
    folder = deps.store.council(council)
    if (before := await folder.load(REQUEST, Request)) is None:
        return
    if not (await deps.store.snapshots(council).dates() and await all_answers(folder)):
        await folder.clear()
    elif await folder.get(JOURNAL):
        raise BadInput("This id belongs to a stopped council. Resume or delete that, or choose another id.")
    elif before != request:  # else it goes on from the answers of a run that Temporal ended
        raise BadInput("This id belongs to an unfinished council with other input. Choose another id.")


async def _packed(deps: Dependencies, council: str, request: Request, *, is_new: bool) -> Request:
    """For a request that came straight to Temporal, or that names a pull request for the worker to fetch."""
    if request.follows or request.continues:
        raise BadInput("A follow-up or a continued audit is started by a client or over HTTP, which pack its past.")
    with TemporaryDirectory() as scratch:
        packed = await pack(request, deps.settings, Path(scratch))
        if is_new:
            await _make_room(deps, council, packed.request)
        await deps.store.snapshots(council).put(packed.permit.snapshot, packed.file)
    await deps.store.council(council).put(context_name(packed.request), packed.context)
    return packed.request


async def _check_month(deps: Dependencies, case: Case, card: Card | None) -> None:
    if project := case.snapshot.pack.project:
        await remember_budget(deps.store, project, case.snapshot.pack.monthly_budget)
    await Month(deps.store).check_start(card.estimate.first_round if card else 0, case.monthly_budgets)


def _opened(case: Case) -> Opened:
    request, packed, earlier = case.request, case.snapshot.pack, case.earlier
    return Opened(
        **request.model_dump(include=SHOWN),
        question=request.question or request.intent[:300] or request.focus or _subject(case),
        started=datetime.now(UTC),
        project=packed.project,
        change=case.change_key,
        narrowed=case.change.narrowed if case.change else [],
        fingerprint=packed.fingerprint,
        follows_log=Path(earlier.log_path).parent.name if earlier and earlier.log_path else None,
        tracker=packed.tracker or tracker_key(case.settings, packed.project),
        tracker_ids=packed.tracker_ids,
    )


def _subject(case: Case) -> str:
    """What a review or an audit is about, where nobody said."""
    packed, change = case.snapshot.pack, case.change
    if change:
        return next(iter(change.subjects), packed.branch) or some([file.path for file in change.files], 2)[:300]
    if case.spec.reads == "tree":
        return ", ".join(case.request.paths) or _name_of(packed.project)
    return ""


def _name_of(project: str | None) -> str:
    """One without an origin is known by its git folder."""
    return "uploaded files" if project == UPLOADS else (project or "").removesuffix("/.git").rpartition("/")[2]


async def settle_card(deps: Dependencies, given: OnCard) -> Settled:
    store, council, case = deps.store, given.place.council, await deps.case(given.place)
    await deps.providers.read_lists(given.card.model_names)
    card, brief = await asyncio.to_thread(case.settled, given.card, given.windows)
    saved = store.saved(council).put(BRIEF, printable(brief))  # people print it; seats read the text as it is
    ref, _ = await asyncio.gather(store.council(council).keep(brief), saved)
    return Settled(card=card, brief=ref)
