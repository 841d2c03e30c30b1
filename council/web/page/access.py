"""Who may see the page: the cookie, and the checks that keep other sites out."""

import hmac
import os
import re
import time
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from council.web.token import same_secret

HOSTS = "COUNCIL_PAGE_HOSTS"
COOKIE_SECONDS = 14 * 24 * 3600
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under `no-referrer`, a form's Origin is `null`
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """The cookie is a date signed with the token: it outlives a restart, ends with the token, and never reveals it."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._hosts = os.environ.get(HOSTS, "").lower().replace(",", " ").split()
        # Browsers share cookies between ports, so each token has a cookie name of its own.
        self._cookie = f"council-{self._signed('name')[:8]}"

    def is_token(self, given: str) -> bool:
        return same_secret(given.strip(), self._token)

    def is_signed_in(self, request: Request) -> bool:
        until, _, signature = request.cookies.get(self._cookie, "").partition(".")
        return same_secret(signature, self._signed(until)) and until.isdigit() and int(until) > time.time()

    def sign_in(self, request: Request, response: Response) -> None:
        until = str(int(time.time()) + COOKIE_SECONDS)
        secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        # Lax, so that a link from a ticket opens the council. No GET changes anything.
        value = f"{until}.{self._signed(until)}"
        response.set_cookie(self._cookie, value, COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")

    def sign_out(self, response: Response) -> None:
        response.delete_cookie(self._cookie)

    def check_site(self, request: Request) -> None:
        """Refuses a name that was merely pointed at this machine, and whatever another site's page asks for."""
        headers = request.headers
        host = headers.get("host", "").lower()
        name = re.sub(r":\d*$", "", host).strip("[]")
        restricted = self._hosts or _is_loopback((request.scope.get("server") or [""])[0])
        if restricted and not _is_loopback(name) and name not in self._hosts and host not in self._hosts:
            raise HTTPException(403, f"The page is not served as `{name[:100]}`. Add that name to {HOSTS}.")
        site = headers.get("sec-fetch-site")  # which browsers send only over HTTPS and to loopback
        if request.method == "POST":
            ours = site == "same-origin" if site else headers.get("origin", "").partition("://")[2].lower() == host
        else:
            ours = site in (None, "none", "same-origin") or headers.get("sec-fetch-dest") == "document"
        if not ours:
            raise HTTPException(403, "This request came from another site. Use the council's own page.")

    def _signed(self, text: str) -> str:
        return hmac.new(self._token.encode(), f"page:{text}".encode(), "sha256").hexdigest()


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
