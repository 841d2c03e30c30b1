"""One-time links. A ticket is a file in the private home folder, so it works once, even across restarts."""

import hashlib
import secrets
import time
from contextlib import suppress
from pathlib import Path

TICKET_SECONDS = 600


def folder_of(home: Path) -> Path:
    return home / "page"


def issue(home: Path) -> str:
    folder_of(home).mkdir(mode=0o700, exist_ok=True)
    for file in folder_of(home).glob("*.ticket"):
        with suppress(FileNotFoundError):
            if not _is_fresh(file):
                file.unlink()
    ticket = secrets.token_urlsafe(24)
    _file(home, ticket).touch()
    return ticket


def redeem(home: Path, ticket: str) -> bool:
    file = _file(home, ticket)
    try:
        fresh = _is_fresh(file)
        file.unlink()  # of two that race, one fails here
    except OSError:
        return False
    return fresh


def _file(home: Path, ticket: str) -> Path:
    return folder_of(home) / f"{hashlib.sha256(ticket.encode()).hexdigest()}.ticket"


def _is_fresh(file: Path) -> bool:
    return time.time() - file.stat().st_mtime < TICKET_SECONDS
