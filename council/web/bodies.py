"""What the API takes and gives, beside the request and the record."""

import codecs
import re
from collections.abc import Callable, Coroutine
from itertools import islice
from typing import Annotated, Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import AliasChoices, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError
from pydantic_core import from_json

from council.domain import limits
from council.domain.base import Model
from council.domain.errors import problems
from council.domain.record import Summary
from council.domain.request import InlineFile, Name
from council.domain.request import Request as Convening
from council.storage.text import decode

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
MOST_VALUES, MOST_ERRORS = 100_000, 100
"""Two bytes of JSON can become 70 of memory, and then an error of 1,400."""
NAMES_SIZE = 2 * limits.MB
"""Each error about a field holds several copies of its name."""
_COLON = re.compile(rb"\s*+:")
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_UP_TO_A_VALUE = re.compile(rb'(?:[^"\[{,]++|%s)*+(?:[\[{,]|\Z)' % _TEXT.pattern, re.S)


class Body(Model):
    # Built at once: FastAPI silences a needless warning only while it declares a route.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=False)


class Start(Convening):
    """What to convene a council on: the workflow's argument."""

    model_config = Body.model_config


class Reply(Body):
    text: Text = Field(description="One of the gate's choices, an edit of the card, or an answer.")
    gate: Name | None = Field(None, description="The gate's id. With it, a late reply cannot answer a later gate.")


class Note(Body):
    text: Text


class Halt(Body):
    reason: str = ""


class Resumption(Body):
    budget: float | None = Field(None, gt=0, description="A new cap in US dollars, for all that the council spends.")
    model: Name | None = Field(None, description="One model for every seat and the chair, from here on.")
    seats: list[Name] = Field([], description="ROLE=MODEL moves a seat. With a bare ROLE, only those named go on.")


class FollowUp(Body):
    text: Text = Field(validation_alias=AliasChoices("text", "question"), description="A new question or a new fact.")
    files: list[InlineFile] = Field([], description="More context. A path that was sent before is replaced.")
    diff: str | None = Field(None, description="review: the change as it is now.")
    model: Name | None = Field(None, description="One model in place of the roster's.")
    budget: float | None = Field(None, gt=0, description="The spending cap in US dollars.")
    unattended: bool = False
    file_issues: bool = False
    requested_by: Name | None = None


class NewRevisit(Body):
    on: Name = Field(description="A date such as 2031-03-01, a time with its offset, or a span such as `3 months`.")
    text: str = Field("", description="What to ask then. With none, whether the decision still holds.")
    deferral: int | None = Field(None, description="Which of the record's `deferred` items, counted from 1.")


class Undismissal(Body):
    finding: Name = Field(description="The finding's id.")
    by: Name | None = Field(None, description="Who decided it.")
    this_change: bool = Field(False, description="For this change alone, and not for the whole project.")


class Dismissal(Undismissal):
    why: str = ""


class Page(Model):
    councils: list[Summary]
    next: str | None = Field(description="Pass it as `cursor` for the next page. Null on the last.")


class Alive(Model):
    status: str = "ok"


def read_json(data: bytes) -> Any:
    """Stricter than the standard library, which lets in NaN, half a surrogate pair, and nesting without end."""
    text = data.removeprefix(codecs.BOM_UTF8) if _is_utf8(data) else (decode(data) or "").encode()
    if next(islice(_UP_TO_A_VALUE.finditer(text), MOST_VALUES + 2, None), None):
        raise HTTPException(413, f"The body is over the limit of {MOST_VALUES:,} JSON values. Send fewer.")
    if len(text) > limits.DIFF and any(_least_size(found) > limits.DIFF for found in _TEXT.finditer(text)):
        limit = limits.size_text(limits.DIFF)
        raise HTTPException(413, f"A text in the body is over the limit of {limit}. Review a diff in parts.")
    if len(text) > NAMES_SIZE and _size_of_names(text) > NAMES_SIZE:
        raise HTTPException(413, f"The fields' names are over the limit of {limits.size_text(NAMES_SIZE)}.")
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None


def _size_of_names(text: bytes) -> int:
    """A value has two texts at most, with its name. What holds more is no JSON, and the parser says so at once."""
    texts = islice(_TEXT.finditer(text), 2 * (MOST_VALUES + 2))
    return sum(found.end() - found.start() for found in texts if _COLON.match(text, found.end()))


def _least_size(quoted: re.Match[bytes]) -> int:
    """In bytes, once its escapes are read."""
    body, (start, end) = quoted.string, quoted.span()
    return end - start - 2 - body.count(b"\\", start, end) - 4 * body.count(b"\\u", start, end)


def _is_utf8(data: bytes) -> bool:
    """Piece by piece: with one emoji in it, a str takes four times the room."""
    pieces = (data[at : at + limits.MB] for at in range(0, len(data), limits.MB))
    try:
        return not any("\0" in text for text in codecs.iterdecode(pieces, "utf-8"))
    except UnicodeDecodeError:
        return False


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        kind = TypeAdapter[Any]((self.body_field and self.body_field.field_info.annotation) or Any)

        class Strict(Request):
            async def json(self) -> Any:
                value = read_json(await self.body())
                try:
                    kind.validate_python(value)
                except ValidationError as error:
                    if error.error_count() > MOST_ERRORS:  # FastAPI would spell out every one
                        raise HTTPException(422, f"The request is not valid: {problems(error)}.") from None
                return value

        async def strictly(request: Request) -> Response:
            return await handle(Strict(request.scope, request.receive))

        return strictly
