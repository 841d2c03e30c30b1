"""The Temporal server: its command line, its ports and its first database."""

import asyncio
import json
import os
import random
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from council.domain.errors import Unreachable
from council.domain.names import REVISIT_PREFIX
from council.embedded import tether
from council.embedded.api import HOST, Api

RETENTION_DAYS = 90
# Below the ranges that Linux and macOS give to outgoing connections, one of which could
# otherwise take the port while the server is down.
PORTS = range(20_000, 32_000)

PRAGMAS = {
    "journal_mode": "WAL",
    "synchronous": "FULL",
    # The server has one connection, so every council waits while a checkpoint is written. In pages of 4 KB.
    "wal_autocheckpoint": 8000,
    "cache_size": 8000,
    "temp_store": "MEMORY",
}
DYNAMIC_CONFIG = {
    "frontend.enableServerVersionCheck": False,
    "system.enableActivityEagerExecution": True,
    # Fairness between councils holds within a partition, and one machine needs only one.
    "matching.useNewMatcher": True,
    "matching.enableFairness": True,
    "matching.numTaskqueueReadPartitions": 1,
    "matching.numTaskqueueWritePartitions": 1,
    # A council publishes its events in its memo, up to 40 KB.
    "limit.memoSize.warn": 40 * 1024,
    "limit.blobSize.warn": 1536 * 1024,
    # Overload should queue: a refused heartbeat or result makes a call run twice.
    **dict.fromkeys(
        (
            "frontend.rps",
            "frontend.namespaceRPS",
            "frontend.namespaceRPS.visibility",
            "frontend.namespaceCount",
            "frontend.persistenceMaxQPS",
            "history.rps",
            "history.persistenceMaxQPS",
            "matching.rps",
            "matching.persistenceMaxQPS",
        ),
        100_000,
    ),
}


def command(binary: Path, database: Path, port: int, api: Api, ui_port: int | None) -> list[str]:
    """To be run in the database's folder: the server reads a path as a URL, and would cut it at `?` or `#`."""
    return [
        *(str(binary), "server", "start-dev", "--log-level=error", f"--db-filename={database.name}"),
        *(f"--ip={HOST}", f"--port={port}", f"--http-port={api.port}"),
        f"--ui-port={ui_port}" if ui_port else "--headless",
        *(f"--sqlite-pragma={name}={value}" for name, value in PRAGMAS.items()),
        *(f"--dynamic-config-value={key}={json.dumps(value)}" for key, value in DYNAMIC_CONFIG.items()),
    ]


def environment() -> dict[str, str]:
    """All that the server sees: no keys, no proxy and none of Temporal's client settings."""
    return {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def free_port(preferred: int | None = None, *, besides: tuple[int | None, ...] = ()) -> int:
    for port in (preferred, *random.SystemRandom().sample(PORTS, 200)):
        if port and port not in besides and is_free(port):
            return port
    raise Unreachable(f"Cannot listen on {HOST}. Allow local ports, or set TEMPORAL_ADDRESS to a cluster.")


def holds_nothing_open(database: Path) -> bool:
    """Reads a stopped server's own table, since its list of workflows runs behind. False when in doubt.

    A revisit may sleep for months, and a client learns from the store when one is due.
    """
    running = (
        "SELECT 1 FROM current_executions JOIN namespaces ON id = namespace_id WHERE name = 'default' AND status = 1"
        f" AND workflow_id NOT LIKE '{REVISIT_PREFIX}%'"
    )
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as connection:
            return connection.execute(running).fetchone() is None
    except sqlite3.Error:
        return False


async def create_database(binary: Path, database: Path) -> None:
    """Makes the database unless it exists. It appears whole or not at all: half a schema cannot start."""
    if database.exists():
        return
    draft, whole = database.with_name("draft.db"), database.with_name("draft.whole")
    for stale in (*database.parent.glob("draft.*"), *database.parent.glob(f"{database.name}-*")):
        stale.unlink()
    try:
        await _fill(binary, draft)
        # One file, with the write-ahead log folded in.
        with closing(sqlite3.connect(draft)) as source, closing(sqlite3.connect(whole)) as target:
            source.backup(target)
        whole.replace(database)
    except sqlite3.Error as error:
        raise Unreachable(f"Cannot create {database}: {error}. Free some space, or set COUNCIL_HOME.") from None
    finally:
        for file in database.parent.glob("draft.*"):
            file.unlink(missing_ok=True)


async def _fill(binary: Path, database: Path) -> None:
    port = free_port()
    api = Api(free_port(besides=(port,)))
    process = tether.spawn(command(binary, database, port, api, None), environment(), database.parent, subprocess.PIPE)
    assert process.stdout
    output = asyncio.create_task(asyncio.to_thread(process.stdout.read))
    try:
        if await api.becomes_ready(lambda: process.poll() is None) and await api.set_retention(RETENTION_DAYS):
            return
    finally:
        tether.kill(process)
        said = (await output).decode(errors="replace").strip()
        process.stdout.close()
    raise Unreachable(
        f"{binary} could not create its database in {database.parent}. Check that the disk has space "
        f"and that this is a recent Temporal CLI (COUNCIL_TEMPORAL_BINARY names another). It said:\n{said[-1500:]}"
    )
