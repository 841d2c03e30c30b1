"""The options of an SDK's client: its address, its headers and its connection pool."""

import ipaddress
import os
from types import ModuleType
from urllib.parse import urlsplit

import httpx2

from council.domain.base import Json
from council.providers.spec import ProviderSpec
from council.providers.wire import ProviderError

PLAIN_HEADERS = {"accept", "accept-encoding", "anthropic-version", "content-length", "content-type", "host"}
PLAIN_HEADERS.add("x-stainless-raw-response")  # the SDKs read this one back from the request


def client_options(sdk: ModuleType, spec: ProviderSpec) -> Json:
    """All but the key. The SDKs add their vendor's organisation, project and custom headers, whatever the address."""
    headers = _own_headers(spec)

    async def keep_own_headers(request: httpx2.Request) -> None:
        for name in set(request.headers) - PLAIN_HEADERS:
            del request.headers[name]
        request.headers["user-agent"] = "council"
        if spec.key:
            request.headers["authorization"] = f"Bearer {spec.key}"
        request.headers.update(headers)

    # A cloud's client signs its headers, so there the vendor's are kept out beforehand.
    left_out = dict.fromkeys(_vendor_headers(spec), sdk.omit) if spec.cloud else {}
    pool = sdk.DefaultAsyncHttpxClient(
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
        event_hooks={"request": [] if spec.is_sdk_default or spec.cloud else [keep_own_headers]},
        follow_redirects=False,
        # A proxy cannot reach this machine's loopback.
        **({"trust_env": False, "verify": httpx2.create_ssl_context()} if _is_loopback(spec.address) else {}),
    )
    return {
        "base_url": spec.base_url,
        "default_headers": left_out | headers,
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=15),
        "http_client": pool,
    }


def _own_headers(spec: ProviderSpec) -> dict[str, str]:
    headers = dict(spec.headers)
    for name, variable in spec.headers_env.items():
        value = headers[name] = os.environ.get(variable, "").strip()
        if not (value and value.isascii() and value.isprintable()):
            raise ProviderError(
                f"{spec.title} has no value for its header {name}. Set {variable} to one line of ASCII."
            )
    # The SDK sends the key as a bearer token, and some gateways read only the protocol's older header.
    if spec.kind == "anthropic" and spec.is_gateway and spec.key and "x-api-key" not in map(str.lower, headers):
        headers["x-api-key"] = spec.key
    return headers


def _vendor_headers(spec: ProviderSpec) -> list[str]:
    lines = os.environ.get(f"{spec.kind.upper()}_CUSTOM_HEADERS", "").splitlines()
    return ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines if ":" in line)]


def _is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return (ip := ipaddress.ip_address(host)).is_loopback or ip.is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
