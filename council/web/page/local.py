"""The page on the user's own machine: one detached loopback server for each home."""

import asyncio
import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fcntl import LOCK_EX, flock
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

from council.domain.base import Model, digest
from council.domain.errors import Unreachable
from council.embedded.detach import detach
from council.embedded.launch import Launch
from council.settings import Settings
from council.storage.locks import takes_lock
from council.web.page import tickets

HOST = "127.0.0.1"
START_SECONDS, STOP_SECONDS = 60, 10


class Server(Model):
    port: int = 0
    pid: int = 0
    fingerprint: str = ""
    """Of the code, settings and keys that it was started with."""


async def link(settings: Settings, council_id: str | None) -> str:
    """A one-time link to the council, or to the list. Starts the server, or replaces one with older keys or code."""
    try:
        port = await asyncio.to_thread(_ensure, settings)
        query = {"ticket": tickets.issue(settings.home)} | ({"next": f"/councils/{council_id}"} if council_id else {})
    except OSError as error:
        raise Unreachable(f"The page's server cannot start: {error}. Fix that, or set COUNCIL_HOME.") from None
    return f"http://{HOST}:{port}/enter?{urlencode(query, safe='/')}"


def stop(settings: Settings) -> None:
    """Returns once the server is gone."""
    if tickets.folder_of(settings.home).exists():
        with _turn(settings) as (folder, lock):
            _stop(_last(folder), lock)


def _ensure(settings: Settings) -> int:
    launch = Launch.of_caller(settings)
    own = {name: value for name, value in os.environ.items() if name.startswith(("TEMPORAL_", "COUNCIL_"))}
    fingerprint = digest(ascii((launch.fingerprint, sorted((launch.keys | own).items()))))
    with _turn(settings) as (folder, lock):
        last = _last(folder)
        if not takes_lock(lock) and last.fingerprint == fingerprint and _answers(last.port):
            return last.port
        _stop(last, lock)
        log = folder / "server.log"
        with _listen(last.port) as listener, log.open("wb") as output:
            command = [*launch.command("council.web.page.daemon"), str(listener.fileno())]
            pid = detach(command, own | launch.variables | launch.keys, output, (lock.fileno(), listener.fileno()))
            server = Server(port=listener.getsockname()[1], pid=pid, fingerprint=fingerprint)
        (folder / "server.json").write_text(server.model_dump_json())
        if not _answers(server.port):
            said = log.read_text(errors="replace")[-1500:].strip()
            raise Unreachable(f"The page's server did not start. Fix what {log} reports:\n{said}")
        return server.port


@contextmanager
def _turn(settings: Settings) -> Iterator[tuple[Path, IO[bytes]]]:
    """One caller at a time. Gives the folder, and the lock file that a server holds for as long as it lives."""
    folder = tickets.folder_of(settings.home)
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / "callers.lock").open("ab") as callers, (folder / "server.lock").open("ab") as lock:
        flock(callers, LOCK_EX)
        yield folder, lock


def _stop(server: Server, lock: IO[bytes]) -> None:
    """Leaves the caller holding the lock. While another holds it, the recorded pid is no stranger's."""
    if takes_lock(lock):
        return
    for sign in (signal.SIGTERM, signal.SIGKILL) if server.pid else ():
        with suppress(ProcessLookupError):
            os.kill(server.pid, sign)
        deadline = time.monotonic() + STOP_SECONDS
        while time.monotonic() < deadline:
            if takes_lock(lock):
                return
            time.sleep(0.02)
    raise Unreachable(f"The page's server does not stop. End the process that holds {lock.name}.")


def _last(folder: Path) -> Server:
    with suppress(OSError, ValueError):
        return Server.model_validate_json((folder / "server.json").read_bytes())
    return Server()


def _listen(port: int) -> socket.socket:
    """On the last port if it is free, so that open tabs find the new server."""
    with suppress(OSError):
        return socket.create_server((HOST, port))
    return socket.create_server((HOST, 0))


def _answers(port: int) -> bool:
    """The socket listens before the server runs, so this waits for the start. It also puts off the idle stop."""
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=START_SECONDS)) as connection:
        connection.request("GET", "/static/icon.svg")
        return connection.getresponse().status == 200
    return False
