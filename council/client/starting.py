"""Packs a request, checks it, and puts it where a worker will look."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from council.client.connection import Connection
from council.client.saved import saved_file
from council.domain.card import Card
from council.domain.errors import BadInput, Conflict, NotFound
from council.domain.minutes import ExpertsMinutes
from council.domain.models import Catalog, Offer
from council.domain.names import UPLOADS
from council.domain.pack import Source
from council.domain.record import Record, Summary
from council.domain.request import Request
from council.domain.unread import is_unread
from council.embedded import service
from council.formats import SPECS
from council.intake.case import EARLIER, PREVIOUS, READ, Case
from council.intake.inherited_files import Context
from council.intake.packing import REQUEST, Inherited, Packed, context_name, pack
from council.intake.workspace import Workspace
from council.providers.catalog import catalog
from council.providers.registry import Providers
from council.render.markdown import some
from council.storage.permits import write_permit
from council.storage.spending import Month
from council.storage.text import decode
from council.workspace.git import Repository
from council.workspace.secrets import mask
from council.workspace.snapshot import Snapshot


def new_id(format: str) -> str:
    return f"{format}-{secrets.token_hex(4)}"


@asynccontextmanager
async def packed_request(
    connection: Connection, request: Request, workspace: Workspace | None, earlier: Record | None
) -> AsyncIterator[tuple[Packed, Case]]:
    before = await connection.store.council(earlier.id).load(REQUEST, Request) if earlier else None
    inherited = await _inherited(connection, request, earlier, before) if earlier else None
    if SPECS[request.format].reads == "change":
        _check_one_change(request, workspace or Workspace(), inherited)
    request = _within_the_same_bounds(request, before, workspace) if before else request
    if earlier and not request.fail_on:  # or the same code would pass its next round
        request = request.model_copy(update={"fail_on": earlier.fail_on})
    with TemporaryDirectory() as scratch:
        packed = await pack(request, connection.settings, Path(scratch), workspace, inherited)
        with await asyncio.to_thread(Snapshot, packed.file) as snapshot:
            if (
                earlier
                and snapshot.pack.project not in (None, earlier.project)
                and earlier.project not in (None, UPLOADS)
            ):
                raise BadInput(f"{earlier.id} is of the project {earlier.project}. Run this inside that project.")
            yield packed, Case(packed.request, snapshot, connection.settings)


def _check_one_change(request: Request, workspace: Workspace, inherited: Inherited | None) -> None:
    """Or the checkout's own change would be reviewed in place of the one that was meant, and might pass."""
    revisions = [name for name in ("base", "staged", "committed", "revisions") if getattr(workspace, name)]
    if request.diff is not None and revisions:
        raise BadInput(f"A review reads one change, and `diff` and `{revisions[0]}` each name one. Pass one of them.")
    is_named = revisions or request.pr or request.diff is not None or workspace.diff is not None
    if inherited and not (inherited.context.change or is_named):
        raise BadInput(
            f"The change that {request.follows} reviewed is not in this store, so it cannot be followed up here. "
            "Check it out, and run `council review --previous council.json`."
        )


def _within_the_same_bounds(request: Request, before: Request, workspace: Workspace | None) -> Request:
    """What the user kept from the earlier council is kept from this one, unless they say otherwise."""
    same = {
        name: getattr(request, name) or getattr(before, name) for name in ("focus", "only", "intent", "out_of_scope")
    }
    same["no_repo"] = request.no_repo or (before.no_repo and not request.scope)
    if repository := Repository.find(workspace.cwd) if workspace else None:
        for name in ("paths", "scope"):
            same[name] = getattr(request, name) or [str(repository.root / path) for path in getattr(before, name)]
    elif request.revisit:  # the worker may fetch the repository
        same |= {name: getattr(request, name) or getattr(before, name) for name in ("paths", "scope")}
    return request.model_copy(update=same)


def last_audit(councils: list[Summary], project: str | None) -> str:
    """The id of the project's newest one. `councils` come newest first."""
    for summary in councils:
        if SPECS[summary.format].reads == "tree" and project in (None, summary.project):
            return summary.id
    raise NotFound("This project has no audit to continue. Start one with `council audit`.")


async def dry_record(connection: Connection, case: Case) -> Record:
    request, card = case.request, await _dry_card(connection, case)
    record = Record(id="dry-run", format=request.format, question=request.question, status="aborted", phase="dry run")
    record.files, record.narrowed = case.changed_files(), case.change.narrowed if case.change else []
    if card:
        record.card, record.seats, record.cap, record.reason = card, card.seats, card.cap, "This is a dry run."
        record.files = list({file.path: file for file in [*card.files, *record.files]}.values())
    elif unread := [f"{file.path} ({file.reason})" for file in record.files if is_unread(file)]:
        record.reason = f"There is nothing to review that a model may read, and it cannot pass: {some(unread)}."
    else:
        record.reason = "There is nothing to review."
    return record


async def _dry_card(connection: Connection, case: Case) -> Card | None:
    has_worker = connection.cluster or service.held_providers(connection.settings)
    card = case.first_card(case.bench(_likely_catalog(connection) if has_worker else None))
    if card and not connection.cluster:
        await (providers := Providers(connection.settings)).read_lists(card.model_names)
        await providers.close()
    if card:
        card, _ = await asyncio.to_thread(case.settled, card.model_copy(update={"by_rules": "this is a dry run"}))
    return card


def check(connection: Connection, case: Case) -> None:
    """Refuses what any worker would refuse. Keys, and a cluster's providers and ceiling, are the worker's to know."""
    bench = case.bench(offered := _likely_catalog(connection))
    if connection.cluster:
        unknown = [name for name in models_named(case.request) if ":" in name or not offered.knows(name)]
        for provider in (name.partition(":")[0].strip().lower() for name in unknown):
            takes_seats = provider in offered.configured  # for the seats that name no model
            bench.catalog.providers[provider] = Offer(kind="compatible", deep="default", configured=takes_seats)
        bench.max_budget = inf
    case.first_card(bench)


async def check_monthly_budget(connection: Connection, case: Case) -> None:
    """The worker checks too, by its own settings. This is for a caller that does not wait for a worker."""
    card = None
    if case.monthly_budgets:
        with suppress(BadInput):  # a provider that only the worker knows
            card = await _dry_card(connection, case)
    await Month(connection.store).check_start(card.estimate.first_round if card else 0, case.monthly_budgets)


def _likely_catalog(connection: Connection) -> Catalog:
    """A worker may hold keys that this shell lacks."""
    offered = catalog(connection.settings)
    for provider in ("anthropic", "openai") if connection.cluster or not offered.configured else ():
        offered.providers[provider].configured = True
    return offered


def models_named(request: Request) -> list[str]:
    seats = [seat.partition("=")[2] or seat * (SPECS[request.format].seats == "models") for seat in request.seats]
    members = [member.rpartition("=")[2] for member in request.members]
    return [name for name in (request.model, request.chair, *members, *seats) if name]


def on_this_machine(typed: list[str], offered: Catalog) -> list[str]:
    """Of the models that the user typed, those that would run on the worker's machine."""
    found = []
    for name in typed:
        with suppress(BadInput):
            found += [offered.resolve(name, "deep"), offered.resolve(name, "standard")]
    return [name for name in found if offered.providers[name.partition(":")[0]].kind in ("local", "command")]


async def put_in_place(connection: Connection, id: str, packed: Packed, *, from_this_machine: bool) -> None:
    await asyncio.gather(
        connection.store.snapshots(id).put(packed.permit.snapshot, packed.file),
        connection.store.council(id).put(context_name(packed.request), packed.context),
    )
    if from_this_machine:
        packed.permit.models = on_this_machine(models_named(packed.request), catalog(connection.settings))
        write_permit(connection.settings, id, packed.permit)


async def take_back(connection: Connection, id: str, packed: Packed) -> None:
    await connection.store.snapshots(id).delete(packed.permit.snapshot)
    await connection.store.council(id).delete(context_name(packed.request))


async def _inherited(connection: Connection, request: Request, earlier: Record, before: Request | None) -> Inherited:
    lean = earlier.model_copy(update={"turns": [], "conversation": []}).model_dump_json().encode()
    if request.continues:
        if SPECS[earlier.format].reads != "tree" or earlier.status != "concluded":
            raise Conflict(
                f"Only a concluded audit can be continued. {earlier.id} is a {earlier.status} {earlier.format}."
            )
        read = await saved_file(connection, earlier, READ)
        return Inherited([], {PREVIOUS: lean, READ: read or b"{}"}, Context())
    if earlier.is_open or not earlier.log:
        raise Conflict(f"Only a council that has left a log can be followed up. {earlier.id} is {earlier.status}.")
    context = (before and await connection.store.council(earlier.id).load(context_name(before), Context)) or Context()
    if earlier.card and earlier.card.mode == "improve" and context.files:
        context.artifact = earlier.card.artifact  # the request names none where it was the only file
    await _take_improved_artifact(connection, earlier, context)
    attachments = {EARLIER: lean} | ({PREVIOUS: lean} if SPECS[earlier.format].reads == "change" else {})
    return Inherited([Source(kind="earlier", label=f"the log of {earlier.id}", text=earlier.log)], attachments, context)


async def _take_improved_artifact(connection: Connection, earlier: Record, context: Context) -> None:
    """An upload has no file that the user could update, so its follow-up goes on from the improved text."""
    if isinstance(earlier.minutes, ExpertsMinutes) and earlier.minutes.improved and earlier.card:
        improved = decode(await saved_file(connection, earlier, earlier.minutes.improved) or b"")
        for source in context.files:
            if improved and source.label == earlier.card.artifact and source.label not in context.on_disk:
                source.text = mask(improved.replace("\r\n", "\n"))
