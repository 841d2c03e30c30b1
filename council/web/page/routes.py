"""The page's addresses. Each parses, calls the client and shows; forms work with or without the script."""

import asyncio
import mimetypes
import re
import secrets
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import get_route_path  # type: ignore[attr-defined]

from council.client import Council, Councils, Health
from council.domain import limits
from council.domain.errors import BadInput, CouncilError, NotFound
from council.domain.record import Record
from council.providers.catalog import catalog
from council.web.admission import Admission
from council.web.page import tickets
from council.web.page.access import HEADERS, Access
from council.web.page.actions import perform
from council.web.page.export import render_html
from council.web.page.forms import field, id_for, request_of
from council.web.page.stream import Watch
from council.web.page.views import asset, render, render_council
from council.web.page.wording import worded
from council.web.refusals import status_of
from council.workspace.roles import advisors

Handler = Callable[[Request], Awaitable[Response]]
ASSETS = ("page.css", "page.js", "icon.svg")
LISTED = 50


class PageRoutes:
    def __init__(self, councils: Councils, admission: Admission, token: str) -> None:
        self._councils, self._admission, self._settings = councils, admission, councils.settings
        self._access = Access(token, councils.settings)

    def install(self, app: FastAPI) -> None:
        """Outside `/v1` and OpenAPI."""
        public: list[tuple[str, str, Handler]] = [
            ("GET", "/static/{name}", self.static),
            ("GET", "/enter", self.enter),
            ("POST", "/sign-in", self.sign_in),
        ]
        private: list[tuple[str, str, Handler]] = [
            ("POST", "/sign-out", self.sign_out),
            ("GET", "/", self.index),
            ("GET", "/stats", self.stats),
            ("GET", "/new", self.new),
            ("POST", "/new", self.start),
            ("GET", "/councils/{id}", self.show),
            ("POST", "/councils/{id}", self.act),
            ("GET", "/councils/{id}/stream", self.stream),
            ("GET", "/councils/{id}/export", self.export),
            ("GET", "/councils/{id}/files/{name}", self.file),
        ]
        for route in public + private:
            method, path, handler = route
            app.add_route(path, self._guarded(handler, public=route in public), [method], include_in_schema=False)

    def _guarded(self, handler: Handler, *, public: bool) -> Handler:
        async def guarded(request: Request) -> Response:
            try:
                self._access.check_site(request)
                if not public and not await self._access.is_signed_in(request):
                    raise HTTPException(401, "You are not signed in. Reload the page.")
                response = await handler(request)
            except CouncilError as error:
                response = _refusal(request, status_of(error), str(error))
            except HTTPException as error:
                response = _refusal(request, error.status_code, error.detail)
            finally:
                await request.close()
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return guarded

    async def static(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in ASSETS:
            raise NotFound("There is no such file.")
        kept = {"Cache-Control": "max-age=31536000, immutable"}  # its address holds its version
        return Response(asset(name), headers=kept, media_type=mimetypes.guess_type(name)[0])

    async def enter(self, request: Request) -> Response:
        query = request.query_params
        if request.method == "HEAD":  # a link checker or a preview, which must not use the link up
            return Response(media_type="text/html")
        if tickets.redeem(self._settings.home, query.get("ticket", "")) or await self._access.is_signed_in(request):
            return await self._signed_in(request, query.get("next", ""))
        return _sign_in_form(request, query.get("next", ""), "This link has been used or has expired.")

    async def sign_in(self, request: Request) -> Response:
        form = await request.form(max_files=0, max_fields=5, max_part_size=limits.REQUEST)
        if self._access.is_token(field(form, "token")):
            return await self._signed_in(request, field(form, "next"))
        return _sign_in_form(request, field(form, "next"), "That is not this service's token.")

    async def sign_out(self, request: Request) -> Response:
        await self._access.sign_out(request, response := _go(request, "/"))
        return response

    async def _signed_in(self, request: Request, then: str) -> Response:
        response = _go(request, then if re.fullmatch(r"(/[\w-]+){1,2}", then, re.A) else "/")
        await self._access.sign_in(request, response)
        return response

    async def index(self, request: Request) -> Response:
        search, asked = request.query_params.get("q", "")[:200], request.query_params.get("page", "")
        page = int(asked) if re.fullmatch(r"[1-9][0-9]{0,5}", asked) else 1
        found = await self._councils.list(search=search)
        found.sort(key=lambda summary: (summary.status != "waiting", not summary.is_open))
        listed, more = found[(page - 1) * LISTED : page * LISTED], len(found) > page * LISTED
        due = [] if search or page > 1 else await self._councils.revisits()
        return HTMLResponse(
            render("list.html", _root(request), councils=listed, search=search, page=page, more=more, revisits=due)
        )

    async def stats(self, request: Request) -> Response:
        asked, root = {name: request.query_params.get(name) for name in ("since", "project")}, _root(request)
        try:
            return HTMLResponse(render("stats.html", root, stats=await self._councils.stats(**asked)))
        except BadInput as error:  # shown under the form, where it can be corrected
            return HTMLResponse(render("stats.html", root, asked=asked, cause=str(error)), status_of(error))

    async def new(self, request: Request) -> Response:
        return HTMLResponse(
            render("new.html", _root(request), nonce=secrets.token_hex(8), cap=self._settings.budget, **self._offers)
        )

    async def start(self, request: Request) -> Response:
        form = await request.form(max_part_size=limits.HTTP_BODY)
        asked = await asyncio.to_thread(request_of, form, self._settings.max_budget)
        council = await self._admission.start(asked, id_for(form, asked.format, asked))
        await council.opened(3)
        return _go(request, f"/councils/{council.id}")

    async def show(self, request: Request) -> Response:
        council = await self._council(request)
        return HTMLResponse(await self._view("council.html", council, await council.standing()))

    async def stream(self, request: Request) -> Response:
        council = await self._council(request)

        async def view(record: Record, health: Health, shown: int) -> str:
            record = record if record.is_open else await council.standing()
            return await self._view("meeting.html", council, record, health=health, shown=shown)

        events = Watch(council, lambda: self._access.is_signed_in(request)).events(view)
        unbuffered = {"X-Accel-Buffering": "no"}
        return StreamingResponse(events if request.method == "GET" else (), 200, unbuffered, "text/event-stream")

    async def act(self, request: Request) -> Response:
        form, council = await request.form(max_part_size=limits.HTTP_BODY), await self._council(request)
        done = await perform(form, council, self._admission, self._settings)
        return _go(request, f"/councils/{done.council.id}", done.said)

    async def export(self, request: Request) -> Response:
        record = await (await self._council(request)).standing()
        return _download(f"{record.id}.html", await asyncio.to_thread(render_html, record))

    async def file(self, request: Request) -> Response:
        name = request.path_params["name"]
        if not name.isprintable() or len(name.encode()) > 255:
            raise BadInput("That is not the name of a saved file.")
        if (data := await (await self._council(request)).file_bytes(name)) is None:
            raise NotFound(f"This council has saved no file `{name}`.")
        return _download(name, data)

    async def _council(self, request: Request) -> Council:
        return await self._councils.get(request.path_params["id"], exact=True)

    async def _view(self, template: str, council: Council, record: Record, **given: Any) -> str:
        given |= {"live": True, "temporal_url": council.temporal_url, "nonce": secrets.token_hex(8), **self._offers}
        if record.status == "concluded" or (record.gate and record.gate.kind == "log"):
            given["revisits"] = await council.revisits()
        return await asyncio.to_thread(render_council, template, record, root=self._settings.path_prefix, **given)

    @cached_property
    def _offers(self) -> dict[str, Any]:
        """What a field suggests. A cluster's worker may know more, so anything else can be typed."""
        offered = catalog(self._settings)
        providers = [name for name in offered.configured if offered.providers[name].kind not in ("local", "command")]
        models = [
            f"{name}:{model}"
            for name in providers or ("anthropic", "openai")
            for model in (offered.providers[name].deep, offered.providers[name].standard)
            if model
        ]
        benches = {"roles": self._councils.roles()[0], "advisors": list(advisors().values())}
        return {"models": list(dict.fromkeys(models)), "benches": benches}


def _root(request: Request) -> str:
    return str(request.app.root_path)


def _by_script(request: Request) -> bool:
    return request.headers.get("accept") in ("application/json", "text/event-stream")


def _go(request: Request, place: str, said: str = "") -> Response:
    place = _root(request) + place
    return JSONResponse({"location": place, "said": said}) if _by_script(request) else RedirectResponse(place, 303)


def _refusal(request: Request, status: int, cause: str) -> Response:
    cause = worded(cause)
    if _by_script(request):
        return JSONResponse({"error": cause}, status)
    if status == 401:
        return _sign_in_form(request, get_route_path(request.scope), "")
    return HTMLResponse(render("refusal.html", _root(request), cause=cause, sent=request.method == "POST"), status)


def _sign_in_form(request: Request, then: str, cause: str) -> Response:
    return HTMLResponse(render("sign-in.html", _root(request), then=then, cause=cause), 401)


def _download(name: str, content: str | bytes) -> Response:
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, headers=saved_as, media_type="text/plain")
