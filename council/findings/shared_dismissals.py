"""The dismissals that a team keeps in its repository."""

import json
import re
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from council.domain.errors import BadInput
from council.domain.findings import Concern, DismissalNote, Finding
from council.domain.names import DISMISSED_FILE
from council.domain.request import Priority
from council.findings.dismissals import DismissalEntry
from council.settings import Section, read_toml
from council.storage.text import decode


class Listed(Section):
    id: str
    title: str = ""
    priority: Priority = "P2"
    concern: Concern = "other"
    path: str = ""
    line: int | None = None
    removed: bool = False
    quote: str = ""
    why: str = ""
    reason: str = ""
    by: str | None = None
    at: datetime | None = None


class SharedFile(Section):
    dismissed: list[Listed] = []


def shared_dismissals(data: bytes | None) -> list[DismissalEntry]:
    return [
        DismissalEntry(
            dismissal=DismissalNote(id=f"shared-{each.id}", by=each.by, at=each.at, why=each.reason, shared=True),
            places=[Finding(**each.model_dump(exclude={"reason", "by", "at"}))],
        )
        for each in _listed(data)
    ]


def share(root: Path, entry: DismissalEntry) -> Path:
    """Adds to the repository's file, and leaves what is there as it was written."""
    file = root / DISMISSED_FILE
    data = file.read_bytes() if file.exists() else b""
    text, there, said = decode(data) or "", {each.id for each in _listed(data)}, entry.dismissal
    for place in (place for place in entry.places if place.id not in there):
        listed = place.model_dump(include=set(Listed.model_fields)) | {"reason": said.why, "by": said.by, "at": said.at}
        fields = Listed(**listed).model_dump(mode="json", exclude_none=True)
        # In JSON, these values are written as in TOML, but for DEL.
        lines = [
            f"{key} = {json.dumps(value, ensure_ascii=False)}".replace("\x7f", "") for key, value in fields.items()
        ]
        text = "\n".join([text, "[[dismissed]]", *lines, ""]).lstrip()
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, "utf-8", newline=_line_end(data))
    return file


def unshare(root: Path, ids: Collection[str]) -> bool:
    """Takes these findings' tables out of the file. False if it lists none of them."""
    file = root / DISMISSED_FILE
    data = file.read_bytes() if file.exists() else b""
    listed = _listed(data)
    if all(each.id not in ids for each in listed):
        return False
    head, *tables = re.split(r"^(?=[ \t]*\[\[\s*dismissed\s*\]\])", decode(data) or "", flags=re.M)
    if len(tables) != len(listed):
        raise BadInput(f"{DISMISSED_FILE} is not a plain list of [[dismissed]] tables. Remove the finding by hand.")
    # The comments at a table's end introduce the next one.
    kept = [
        table if each.id not in ids else "".join(re.findall(r"^(?:#.*\n)+\Z", table, re.M))
        for each, table in zip(listed, tables, strict=True)
    ]
    file.write_text(head + "".join(kept), "utf-8", newline=_line_end(data))
    return True


def _listed(data: bytes | None) -> list[Listed]:
    return read_toml(SharedFile, data, DISMISSED_FILE).dismissed if data else []


def _line_end(data: bytes) -> str:
    return "\r\n" if b"\r\n" in data else "\n"
