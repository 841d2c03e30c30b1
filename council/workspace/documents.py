"""What seats get of one file: its text or its picture, or why they get nothing."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from council.domain import limits
from council.domain.base import Json
from council.domain.errors import BadInput, TooLarge
from council.domain.pack import Image
from council.storage.text import Decoded, decode_file
from council.workspace.converters.child import MOST_SECONDS, SEND_PART
from council.workspace.screen import BINARY, OVERSIZED, printable_path
from council.workspace.search_paths import own_imports

_IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,20}\0|RIFF....WEBP|BM....\0{4}|II\*\0|MM\0\*", re.S)
_OFFICE_NAME = re.compile(r"\.(?:doc[xm]?|xls[xmb]?|pp[ts][xm]?|od[tsp]|rtf)\Z", re.I)
_OFFICE_CONTAINERS = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|vnd\.oasis\.opendocument")
_HTML_NAME = re.compile(r"\.x?html?\Z", re.I)
_HTML_START = re.compile(r"(?:\s|<\?xml[^>]*+>|<!--[^>]*+>)*+<(?:!doctype html|html)\b", re.I)
_INHERITED_VARIABLES = ("PYTHON", "HOME", "LD_LIBRARY_PATH")


class Unusable(Exception):
    """A refusal for a file that was named, and a reason to skip one that was only found."""

    def __init__(self, reason: str, remedy: str) -> None:
        self.reason, self.remedy = reason, remedy

    def error(self, label: str) -> BadInput:
        if self.reason == OVERSIZED:
            limit = limits.size_text(limits.CONTEXT_FILE)
            return TooLarge(f"{label} is over the limit of {limit}. {self.remedy}")
        return (TooLarge if "the limit" in self.reason else BadInput)(f"{label} is {self.reason}. {self.remedy}")


@dataclass
class Document:
    decoded: Decoded
    is_converted: bool = False


def bytes_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limits.CONTEXT_FILE + 1)
    except OSError as error:
        raise Unusable(f"unreadable ({error.strerror})", "Check the path and its permissions.") from None


def is_image(data: bytes) -> bool:
    return bool(_IMAGE.match(data))


def image_of(label: str, data: bytes) -> Image:
    return Image(label=label, **_converted("image", data))


def is_web_page(label: str, data: bytes) -> bool:
    """By its name. An address need not have one that tells, so there by how it begins."""
    is_address = label.startswith("https://")
    return bool(
        _HTML_NAME.search(label) or (is_address and _HTML_START.match(data[:4000].decode("utf-8-sig", "replace")))
    )


def document_of(label: str, data: bytes, *, as_web_page: bool = False) -> Document:
    _check_size(data)
    if converter := _converter_for(label, data):
        decoded: Decoded | None = Decoded(_converted(converter, data)["text"])
    elif (decoded := decode_file(data)) and as_web_page:
        decoded = replace(decoded, text=_converted("web_page", decoded.text.encode())["text"])
    if decoded is None:
        raise Unusable(BINARY, "Seats read text, PDF, Office files and PNG or JPEG images: export it as one of those.")
    if not decoded.text.strip():
        raise Unusable("empty", "Check that it is the one you meant, or leave it out.")
    return Document(decoded, is_converted=bool(converter) or as_web_page)


def text_of_file(label: str, data: bytes) -> str:
    """The text of a file that arrived as bytes, or `BadInput` that names it."""
    try:
        return document_of(label, data).decoded.text
    except Unusable as unusable:
        raise unusable.error(printable_path(label)) from None


def _check_size(data: bytes) -> None:
    if len(data) > limits.CONTEXT_FILE:
        raise Unusable(OVERSIZED, SEND_PART)


def _converter_for(label: str, data: bytes) -> str | None:
    if data.startswith(b"%PDF-"):
        return "pdf"
    is_office = data.startswith(_OFFICE_CONTAINERS) and (_OFFICE_NAME.search(label) or _OFFICE_PART.search(data))
    return "office" if is_office else None


def _converted(converter: str, data: bytes) -> Json:
    """In a child process, so that no command pays to import a converter, and no file can hang or exhaust this one."""
    _check_size(data)
    command = [sys.executable, "-P", "-m", f"council.workspace.converters.{converter}"]
    environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED_VARIABLES)}
    environment |= own_imports()
    try:
        done = subprocess.run(command, input=data, capture_output=True, env=environment, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise Unusable(f"over the limit of {MOST_SECONDS} s to convert", SEND_PART) from None
    if done.returncode:
        said = printable_path(done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200])
        raise Unusable(f"too much for the converter ({said or done.returncode})", "Send a part, or export it as text.")
    result: Json = json.loads(done.stdout)
    if "refused" in result:
        raise Unusable(*result["refused"])
    return result
