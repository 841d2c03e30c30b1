"""The routes under /v1. A route's docstring is its description in OpenAPI."""

from collections.abc import AsyncIterable
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Path, Query, Response
from fastapi.requests import HTTPConnection
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent

from council.client import Council, Councils
from council.domain.base import digest
from council.domain.errors import CouncilError, NotFound
from council.domain.events import AnyEvent
from council.domain.findings import Finding
from council.domain.record import Record, Status, Summary
from council.domain.request import Format
from council.domain.revisits import Revisit
from council.domain.roles import Role
from council.web import bodies
from council.web.admission import Admission
from council.web.refusals import documented

BAD_BODY = (400, 413, 415)

# The guard has checked the token. This only says so in OpenAPI.
router = APIRouter(
    prefix="/v1",
    route_class=bodies.JsonRoute,
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses=documented(401, 422, 503),
)


class Markdown(Response):
    media_type = "text/markdown"


async def _councils(connection: HTTPConnection) -> Councils:
    councils: Councils = connection.app.state.councils
    return councils


async def _admission(connection: HTTPConnection) -> Admission:
    admission: Admission = connection.app.state.admission
    return admission


All = Annotated[Councils, Depends(_councils)]
Admitting = Annotated[Admission, Depends(_admission)]


async def _council(councils: All, id: Annotated[str, Path(description="The whole id.")]) -> Council:
    return await councils.get(id, exact=True)


async def _id_from_key(
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=255,
            description="The same key and body give the same council, and cost nothing more.",
        ),
    ] = None,
) -> str | None:
    return key and f"key-{digest(key, length=24)}"


One = Annotated[Council, Depends(_council)]
KeyedId = Annotated[str | None, Depends(_id_from_key)]


async def _accepted(council: Council, response: Response, councils: Councils) -> Record:
    """The answer to a request that opens a council."""
    response.headers["Location"] = f"{councils.settings.path_prefix}/v1/councils/{council.id}"
    if council.joined:
        response.headers["Idempotent-Replayed"] = "true"
    return await council.record()


@router.post("/councils", status_code=202, responses=documented(*BAD_BODY, 404, 409, 429))
async def start_council(
    request: bodies.Start, id: KeyedId, admission: Admitting, councils: All, response: Response
) -> Record:
    """Starts a council, and answers without waiting for a worker."""
    return await _accepted(await admission.start(request, id), response, councils)


@router.get("/councils")
async def list_councils(
    councils: All,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{20}\.", description="A page's `next`.")] = None,
    search: Annotated[str, Query(description="Words that are all in the question, the decision or the id.")] = "",
    status: Status | None = None,
    format: Format | None = None,
) -> bodies.Page:
    """Running and saved councils, newest first."""
    found = [
        summary
        for summary in sorted(await councils.list(search=search), key=_position, reverse=True)
        if status in (None, summary.status) and format in (None, summary.format)
        if cursor is None or _position(summary) < cursor
    ]
    following = _position(found[limit - 1]) if len(found) > limit else None
    return bodies.Page(councils=[summary.summary() for summary in found[:limit]], next=following)


def _position(summary: Summary) -> str:
    """Unlike an offset, it stays put when councils are started or deleted between two pages."""
    return f"{summary.started.timestamp() * 1e6:020.0f}.{summary.id}"


@router.get("/councils/{id}", responses=documented(404, 409))
async def get_council(
    council: One,
    wait: Annotated[float, Query(ge=0, le=60, description="Wait this many seconds for a gate or the end.")] = 0,
) -> Record:
    """The record as it is now. Needs no worker."""
    return await (council.wait(seconds=wait) if wait else council.record())


async def _last_seen(
    council: One,
    last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0, description="The last event received.")] = None,
    after: Annotated[int, Query(ge=0, description="The same, for a client that cannot set the header.")] = 0,
) -> int:
    seen = after if last is None else last
    if seen and not (await council.record()).is_open and not [event async for event in council.events(seen)]:
        raise HTTPException(204)  # the one answer after which an event source stops reconnecting
    return seen


@router.get(
    "/councils/{id}/events",
    response_class=EventSourceResponse,
    responses=documented(404, 409) | {204: {"description": "The council has ended, and every event was received."}},
)
async def follow_events(council: One, after: Annotated[int, Depends(_last_seen)]) -> AsyncIterable[AnyEvent]:
    """Every event from the start, then each as it happens. The stream closes after `ended`."""
    # Once the status is sent, a failure can only close the stream. Reconnecting then gives the cause.
    with suppress(CouncilError):
        async with aclosing(council.events(after)) as events:
            async for event in events:
                id = str(event.number) if event.number else None
                yield ServerSentEvent(data=event, event=event.type, id=id)  # type: ignore[misc]  # OpenAPI shows `data`


@router.get("/councils/{id}/log", response_class=Markdown, responses=documented(404, 409))
async def get_log(council: One) -> str:
    """The log, once it is drafted."""
    record = await council.record()
    if not record.log:
        raise NotFound(f"{record.id} has no log: it is {record.status}.")
    return record.log


@router.get("/councils/{id}/files/{name}", response_class=PlainTextResponse, responses=documented(404, 409))
async def get_file(council: One, name: Annotated[str, Path(pattern=r"^[a-z][a-zA-Z0-9.-]{0,63}$")]) -> Response:
    """What was saved beside the log, such as `transcript.md`, `brief.md` or `fix.patch`."""
    data = await council.file_bytes(name)
    if data is None:
        raise NotFound(f"{council.id} has saved no `{name}`.")
    return PlainTextResponse(data)


@router.delete("/councils/{id}", status_code=204, responses=documented(404, 409))
async def delete_council(council: One) -> None:
    """Removes its log, its history and its stored files. An open council is halted first."""
    await council.delete()


@router.post("/councils/{id}/reply", responses=documented(*BAD_BODY, 404, 409))
async def reply(council: One, body: bodies.Reply) -> Record:
    """Answers the open gate. A reply that does not fit is refused with those that do."""
    return await council.reply(body.text, body.gate)


@router.post("/councils/{id}/note", responses=documented(*BAD_BODY, 404, 409))
async def note(council: One, body: bodies.Note) -> Record:
    """Tells the seats something for the next round."""
    return await council.note(body.text)


@router.post("/councils/{id}/halt", responses=documented(*BAD_BODY, 404, 409))
async def halt(council: One, body: bodies.Halt | None = None) -> Record:
    """Stops it and saves the partial log. A council that has ended stays as it is."""
    return await council.halt(body.reason if body else "")


@router.post("/councils/{id}/resume", status_code=202, responses=documented(*BAD_BODY, 404, 409, 429))
async def resume(
    council: One, admission: Admitting, councils: All, response: Response, body: bodies.Resumption | None = None
) -> Record:
    """Goes on with a halted or failed council, from its stored answers. A refusal changes nothing."""
    await admission.resume(council, **(body or bodies.Resumption()).model_dump())
    return await _accepted(council, response, councils)


@router.post("/councils/{id}/follow-up", status_code=202, responses=documented(*BAD_BODY, 404, 409, 429))
async def follow_up(
    council: One, body: bodies.FollowUp, keyed: KeyedId, admission: Admitting, councils: All, response: Response
) -> Record:
    """Reconvenes a finished council with the same roster. The answer is the new council."""
    fields = body.model_dump(exclude={"text"}, exclude_defaults=True)
    return await _accepted(await admission.follow_up(council, body.text, keyed, **fields), response, councils)


@router.post("/councils/{id}/dismiss", responses=documented(*BAD_BODY, 404, 409))
async def dismiss(council: One, body: bodies.Dismissal) -> Finding:
    """The finding is never raised again on this project, or on this change."""
    return await council.dismiss(body.finding, body.why, by=body.by, this_change=body.this_change)


@router.post("/councils/{id}/undismiss", responses=documented(*BAD_BODY, 404, 409))
async def undismiss(council: One, body: bodies.Undismissal) -> Finding:
    """Undoes the finding's dismissals."""
    return await council.undismiss(body.finding, by=body.by, this_change=body.this_change)


@router.get("/councils/{id}/standing", responses=documented(404))
async def standing(council: One) -> Record:
    """The record, with its findings and outcome recomputed under today's dismissals."""
    return await council.standing()


@router.post("/councils/{id}/revisits", status_code=201, responses=documented(*BAD_BODY, 404, 409))
async def set_revisit(council: One, body: bodies.NewRevisit) -> Revisit:
    """On that date a follow-up opens at its card, and waits for a person. Setting the same one again moves it."""
    return await council.revisit(body.on, body.text, deferral=body.deferral)


@router.delete("/councils/{id}/revisits/{revisit}", status_code=204, responses=documented(404, 409))
async def cancel_revisit(council: One, revisit: str) -> None:
    """Cancels a revisit that has not opened yet."""
    await council.cancel_revisits(revisit)


@router.get("/revisits")
async def list_revisits(councils: All) -> list[Revisit]:
    """The revisits that have not opened yet, the earliest first."""
    return await councils.revisits()


@router.get("/roles")
def list_roles(councils: All) -> list[Role]:
    """The roles that a request may seat."""
    return councils.roles()[0]
