"""Fetches an address that the user typed after `-f`. No other part of the program fetches context."""

import asyncio
import ipaddress
import socket
from base64 import b64encode
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx2

from council.domain import limits
from council.domain.errors import BadInput
from council.domain.request import InlineFile
from council.workspace.screen import printable_path
from council.workspace.secrets import mask

MOST_SECONDS = 30
MOST_REDIRECTS = 5
_SAVE_IT = "Save it from a browser, and name the file."
_HOLD_AN_IPV4_ADDRESS = [ipaddress.IPv6Network(each) for each in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]


def is_address(name: str) -> bool:
    return name.lower().startswith(("https://", "http://"))


async def fetch(address: str) -> InlineFile:
    """Its label leaves out the password and the query, where a link keeps its token."""
    try:
        url = httpx2.URL(address)
    except httpx2.InvalidURL as error:
        raise BadInput(f"The address after -f is not valid: {error}. Copy it again.") from None
    label = printable_path(mask(f"{url.scheme}://{url.netloc.decode()}{url.path}"))[:400]
    if url.scheme != "https" or not url.host:
        raise BadInput(f"{label} is no https:// address, and only those are fetched. {_SAVE_IT}")
    try:
        async with asyncio.timeout(MOST_SECONDS):
            return InlineFile(path=label, data=b64encode(await _follow(url, label)).decode())
    except TimeoutError:
        raise BadInput(f"{label} did not arrive within {MOST_SECONDS} s. {_SAVE_IT}") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise BadInput(f"Cannot fetch {label}: {printable_path(str(error))[:200]}. Check the address.") from None


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        is_wrapped = any(ip in network for network in _HOLD_AN_IPV4_ADDRESS)
        if inner := ipaddress.IPv4Address(ip.packed[-4:]) if is_wrapped else ip.sixtofour:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast


async def _follow(typed: httpx2.URL, label: str) -> bytes:
    """The user chose the typed host, which may be on their own network. Any other was chosen by a server."""
    url, own = typed, [] if _proxy_for(typed) else await _addresses_of(typed)
    for _ in range(MOST_REDIRECTS + 1):
        addresses = own if url.netloc == typed.netloc else await _addresses_of(url)
        if url.netloc != typed.netloc and not all(map(is_public, addresses)):
            raise BadInput(f"{label} redirects to a private address, {printable_path(url.host)}. {_SAVE_IT}")
        answer = await _get(url, addresses, label)
        if isinstance(answer, bytes):
            return answer
        if (url := answer).scheme != "https":
            raise BadInput(f"{label} redirects to an address that is not https://. {_SAVE_IT}")
    raise BadInput(f"{label} redirects more than {MOST_REDIRECTS} times. {_SAVE_IT}")


async def _addresses_of(url: httpx2.URL) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def _proxy_for(url: httpx2.URL) -> str | None:
    proxy = None if proxy_bypass(url.host) else getproxies().get("https")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _get(url: httpx2.URL, addresses: list[str], label: str) -> bytes | httpx2.URL:
    """Connects to an address that was checked, since a second lookup could give another. A proxy takes the name."""
    proxy = _proxy_for(url)
    *others, last = [url] if proxy else [url.copy_with(host=address) for address in addresses]
    headers = {"Host": url.netloc.decode(), "Accept-Encoding": "identity", "User-Agent": "council"}
    transport, timeout = httpx2.AsyncHTTPTransport(proxy=proxy), httpx2.Timeout(None, connect=MOST_SECONDS / 3)
    async with httpx2.AsyncClient(transport=transport, headers=headers, timeout=timeout) as client:

        async def get(target: httpx2.URL) -> bytes | httpx2.URL:
            async with client.stream("GET", target, extensions={"sni_hostname": url.raw_host.decode()}) as response:
                if response.has_redirect_location:
                    return url.join(response.headers["location"])
                return await _body(response, label)

        for target in others:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await get(target)
        return await get(last)


async def _body(response: httpx2.Response, label: str) -> bytes:
    if response.status_code != 200:
        raise BadInput(f"{label} answered {response.status_code}. If it needs a sign-in: {_SAVE_IT}")
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        limits.check_size(label, len(body), limits.CONTEXT_FILE, "Save it, and send the part that matters.")
    if response.charset_encoding and response.headers["content-type"].startswith("text/"):
        with suppress(LookupError, UnicodeError):
            return body.decode(response.charset_encoding).encode()
    return bytes(body)
