"""What every converter does: a file's bytes come on standard input, and one JSON object goes to standard output."""

import json
import resource
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from council.domain import limits

MOST_MEMORY = 2 * limits.GB
MOST_SECONDS = 30
SEND_PART = "Send the part that matters."


class Refused(Exception):
    """Takes what the file is, and what the user can do about it."""


def serve(convert: Callable[[bytes], Mapping[str, object]], *, if_damaged: tuple[str, str]) -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    sys.addaudithook(_refuse_the_network)
    try:
        result = convert(sys.stdin.buffer.read())
    except Refused as refused:
        result = {"refused": refused.args}
    except MemoryError:
        raise
    except Exception:  # a damaged file raises errors of every kind
        result = {"refused": if_damaged}
    json.dump(result, sys.stdout)


def text_result(text: str) -> dict[str, object]:
    if len(data := text.encode(errors="replace")) > limits.CONTEXT_FILE:
        raise Refused(f"over the limit of {limits.size_text(limits.CONTEXT_FILE)} as text", SEND_PART)
    return {"text": data.decode().replace("\r\n", "\n")}


def _refuse_the_network(event: str, _: object) -> None:
    if event.startswith("socket."):
        raise PermissionError("A converter follows no link.")
