"""The HTTP service on a real loopback socket, in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

import httpx2
from fastapi import FastAPI

from chamber import until
from council.web.app import create_app
from council.web.serve import listen, server_of
from council.web.token import api_token


@dataclass
class Served:
    url: str
    token: str
    app: FastAPI
    http: httpx2.AsyncClient
    """Sends the token, and takes paths."""

    async def raw(self, line, *headers, token=True):
        """Sends a request's head alone, and returns the connection's reader and writer."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.http.base_url.port)
        head = [f"{line} HTTP/1.1", "Host: 127.0.0.1", *[f"Authorization: Bearer {self.token}"] * token, *headers]
        writer.write("\r\n".join([*head, "", ""]).encode())
        return reader, writer


@asynccontextmanager
async def serving(settings):
    """`async with serving(chamber.settings) as web`. Call it with async clients, or from a thread."""
    app, token = create_app(settings), api_token(settings)
    server = server_of(app)
    server.capture_signals = nullcontext  # they belong to pytest
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        running = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started or running.done())
        options = {"timeout": 60, "trust_env": False, "verify": False, "limits": httpx2.Limits(max_connections=None)}
        try:
            async with httpx2.AsyncClient(
                base_url=url, headers={"Authorization": f"Bearer {token}"}, **options
            ) as http:
                yield Served(url, token, app, http)
        finally:
            server.should_exit = True
            await running
