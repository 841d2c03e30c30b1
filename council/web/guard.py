"""What is checked before any body is read: the API's token, and the body's size."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from council.domain import limits
from council.web.refusals import refusal
from council.web.token import same_secret

SIGNED = "/v1/github/webhook"
_TOO_LARGE = f"The body is over the limit of {limits.size_text(limits.HTTP_BODY)}. Send less."
_NO_TOKEN = "Send `Authorization: Bearer TOKEN`, with COUNCIL_API_TOKEN or the token that `council serve` names."


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers, path = Headers(scope=scope), get_route_path(scope)
            if path.startswith("/v1/") and path != SIGNED and not self._has_token(headers):
                app = refusal(401, _NO_TOKEN, {"WWW-Authenticate": "Bearer"})
            elif int(headers.get("content-length", 0)) > limits.HTTP_BODY:
                app = refusal(413, _TOO_LARGE)
        await app(scope, _bounded(receive), send)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and same_secret(given.strip(), self._token)


def _bounded(receive: Receive) -> Receive:
    """A chunked body states no length, so it is counted as it arrives."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limits.HTTP_BODY:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting
