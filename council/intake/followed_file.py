"""A decision record or a `council.json`, read as the council that is followed up."""

import re
from dataclasses import replace
from pathlib import Path

from anyascii import anyascii
from pydantic import ValidationError

from council.domain import limits
from council.domain.base import Json
from council.domain.card import Seat
from council.domain.errors import BadInput, problems
from council.domain.models import Catalog, provider_of
from council.domain.pack import Pack
from council.domain.record import Record
from council.domain.request import FORMATS, ID_PATTERN, Request
from council.formats import SPECS
from council.intake.workspace import Workspace
from council.render.decision_record import FORMAT, ID, ROLES
from council.storage.logs import LOG, RECORD
from council.storage.text import decode
from council.workspace.decision_records import front_matter, title_in
from council.workspace.named import NamedFiles
from council.workspace.project_settings import screen_of
from council.workspace.screen import Screen
from council.workspace.secrets import mask
from council.workspace.trees import Checkout

REMEDY = "Name a council's id, a decision record, or a council.json."


def with_followed_file(workspace: Workspace, earlier: str) -> Workspace:
    """Unchanged if `earlier` can be an id, which has no dot and no slash."""
    if not re.search(r"[./]", earlier):
        return workspace
    path = workspace.cwd / Path(earlier).expanduser()
    if path.is_dir() or (path.name == LOG and path.with_name(RECORD).is_file()):
        path = (path if path.is_dir() else path.parent) / RECORD
    if not path.is_file():
        raise BadInput(f"There is no file {path}. {REMEDY}")
    record = _from_json(path) if path.suffix.lower() == ".json" else _from_document(path, workspace.cwd)
    # Its paths and its project's name are those of another machine.
    return replace(workspace, followed=record.model_copy(update={"project": None, "log_path": None}))


def request_after(record: Record, offered: Catalog, question: str, fields: Json) -> Request:
    """Somebody else may have written the file. So it can name no model that runs on this machine, nor set a cap."""
    hosted = [name for name in offered.configured if offered.providers[name].kind not in ("local", "command")]

    def is_kept(seat: Seat) -> bool:
        return provider_of(seat.model) in hosted and not fields.get("model")

    spec = SPECS[record.format]
    seats = [seat.role.partition("=")[0] + f"={seat.model}" * is_kept(seat) for seat in record.seats]
    if spec.seats == "models" and not all(map(is_kept, record.seats)):  # such a seat is nothing without its model
        seats = []
    same = {"seats": seats, "change": record.change if spec.reads == "change" else None}
    same |= record.card.model_dump(include={"language", "mode"}) if record.card else {}
    return Request.checked(same | fields | {"format": record.format, "question": question, "follows": record.id})


def _from_json(path: Path) -> Record:
    try:
        limits.check_size(str(path), path.stat().st_size, limits.HTTP_BODY, REMEDY)
        record = Record.model_validate_json(decode(path.read_bytes()) or "")
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. {REMEDY}") from None
    except ValidationError as error:
        raise BadInput(f"{path} is not the record of a council ({problems(error)}). {REMEDY}") from None
    if not re.fullmatch(ID_PATTERN, record.id) or record.is_open or not record.log:
        raise BadInput(f"{path} is not the record of a council that has left a log. {REMEDY}")
    for seat in record.seats:
        seat.ground = mask(seat.ground)
    return record.model_copy(update={"log": mask(record.log)})


def _from_document(path: Path, cwd: Path) -> Record:
    """One that people wrote has no roster, and is taken for a design council's."""
    text = _screened(path, cwd)
    fields = front_matter(text)
    id, format, roles = fields.get(ID), fields.get(FORMAT), fields.get(ROLES)
    if not (isinstance(id, str) and re.fullmatch(ID_PATTERN, id)):
        id = re.sub(r"[^A-Za-z0-9_-]+", "-", anyascii(path.stem))[:64] or "record"
    format = format if format in FORMATS and not SPECS[format].has_findings else FORMATS[0]
    names = roles if isinstance(roles, list) and SPECS[format].seats != "models" else []
    seats = [Seat(role=name, model="") for name in names if isinstance(name, str)]
    return Record(id=id, format=format, status="concluded", question=title_in(text), seats=seats, log=text)


def _screened(path: Path, cwd: Path) -> str:
    checkout = Checkout.find(cwd)
    NamedFiles(pack := Pack(), screen_of(checkout) if checkout else Screen(), checkout).add(str(path), cwd)
    if not pack.sources:
        raise BadInput(f"{path} cannot be followed up: it is {pack.files[0].reason}. {REMEDY}")
    return pack.sources[0].text
