"""How a command talks to the supervisor: a line of JSON each way, over a socket in the private folder."""

import asyncio
import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from council.domain.base import Model
from council.embedded.launch import Launch

Refresh = Literal["never", "if_idle", "now"]
BACKLOG = 1024
MAX_LINE = 16 * 1024 * 1024
MAX_SOCKET_PATH = 100  # bytes; macOS allows 103


class Service(Model):
    address: str
    ui: str
    worker_pid: int
    server_pid: int


class Ensure(Model):
    launch: Launch
    refresh: Refresh
    keep: bool
    idle_minutes: float


class ControlRequest(Model):
    """With neither field, it only asks how things stand."""

    ensure: Ensure | None = None
    stop: bool = False


class ControlResponse(Model):
    service: Service | None = None
    held: tuple[str, ...] = ()
    problem: str | None = None


def encode(message: Model) -> bytes:
    # Unlike pydantic's, this JSON carries an environment that is not valid UTF-8.
    return json.dumps(message.model_dump()).encode() + b"\n"


def listen(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)
    with _short(path) as name:
        return socket.create_server(name, family=socket.AF_UNIX, backlog=BACKLOG)


def ask(path: Path, request: ControlRequest, seconds: float) -> ControlResponse | None:
    """The reply, or None when no supervisor is there to give one. Raises `TimeoutError`."""
    try:
        with _connected(path) as connection, connection.makefile("rb") as lines:
            connection.settimeout(seconds)
            connection.sendall(encode(request))
            return _reply(lines.readline())
    except (ConnectionError, FileNotFoundError, BlockingIOError):
        return None


async def ask_async(path: Path, request: ControlRequest) -> ControlResponse | None:
    try:
        with _connected(path) as connection:
            reader, writer = await asyncio.open_unix_connection(sock=connection.dup(), limit=MAX_LINE)
        with closing(writer):
            writer.write(encode(request))
            return _reply(await reader.readline())
    except (ConnectionError, FileNotFoundError, BlockingIOError):
        return None


def _reply(line: bytes) -> ControlResponse | None:
    return ControlResponse.model_validate(json.loads(line)) if line.endswith(b"\n") else None


@contextmanager
def _connected(path: Path) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        with _short(path) as name:
            connection.connect(name)
        yield connection


@contextmanager
def _short(path: Path) -> Iterator[str]:
    """A name for the socket that fits a socket address, however deep the home is."""
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH:
        yield str(path)
        return
    with TemporaryDirectory(dir="/tmp") as private:  # TMPDIR may be too long itself
        link = Path(private, "folder")
        link.symlink_to(path.parent)
        yield str(link / path.name)
