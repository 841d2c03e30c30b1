"""Local models: the stand-by when no provider is configured, and their downloads."""

import os
import re
from pathlib import Path

from council.cli.found_providers import how_to_configure
from council.cli.keyboard import Keyboard
from council.cli.output import say
from council.client import Councils
from council.client.starting import models_named, on_this_machine
from council.domain.errors import BadInput
from council.domain.request import Request
from council.embedded.service import held_providers
from council.formats import SPECS
from council.planning.commands import plain
from council.providers.catalog import CAPABLE_MODEL, CAPABLE_MODEL_SIZE, TINY_MODEL, catalog
from council.providers.found import unused_providers
from council.providers.weights import download, is_downloaded
from council.settings import Settings


def lacks_provider(councils: Councils, request: Request) -> bool:
    if not councils.is_embedded or models_named(request):
        return False
    return not catalog(councils.settings).configured and not held_providers(councils.settings)


async def stand_by(settings: Settings, request: Request, keyboard: Keyboard | None) -> str:
    """The model to use. Only a person can choose a provider that was found, or the large download."""
    found, why = unused_providers(settings), SPECS[request.format].no_stand_by
    if why and not (found and keyboard):
        raise BadInput(f"{how_to_configure(settings, found)}\n{why}")
    say(how_to_configure(settings, found), "yellow")
    if keyboard is None:
        say(f"Using {TINY_MODEL}, which shows the process and is too small to trust.", "yellow")
        return TINY_MODEL
    choices = {each.name: each.model for each in found}
    if found:
        say(f"\nTo use one now, type its name: {', '.join(choices)}.")
    if not why:
        size = "already downloaded" if is_downloaded(CAPABLE_MODEL) else f"a download of {CAPABLE_MODEL_SIZE}"
        say(
            f"\nOr run a model on this machine:\n  1 capable  {CAPABLE_MODEL}, {size}\n"
            f"  2 tiny     {TINY_MODEL}, too small to trust\n  3 quit"
        )
        choices |= {"1": CAPABLE_MODEL, "capable": CAPABLE_MODEL, "2": TINY_MODEL, "tiny": TINY_MODEL}
    while (answer := plain(await keyboard.read() or "quit")) not in choices:
        if answer in ("3", "quit", "q", "n", "no"):
            raise BadInput("No model was chosen, so no council was started.")
        say(f"Type one of: {', '.join(name for name in choices if not name.isdecimal())}, quit.")
    return choices[answer]


def absolute(text: str) -> str:
    """The worker has another working folder, so a model on disk needs its whole path."""

    def whole(found: re.Match[str]) -> str:
        path = os.path.expanduser(found[1])  # noqa: PTH111 (pathlib raises for an unknown user)
        return f"local:{Path(path).resolve()}" if os.path.lexists(path) else found[0]

    return re.sub(r"(?<![^\s=])local:(.+)$", whole, text.strip())


def with_whole_paths(reply: str) -> str:
    return absolute(reply) if plain(reply).startswith(("swap ", "replace ", "add ")) else reply


def make_absolute(request: Request) -> None:
    request.seats, request.members = [*map(absolute, request.seats)], [*map(absolute, request.members)]
    request.model, request.chair = request.model and absolute(request.model), request.chair and absolute(request.chair)


def to_fetch(councils: Councils, request: Request) -> list[str]:
    """The council's local models that are not on disk yet. A cluster's worker fetches its own."""
    if not councils.is_embedded:
        return []
    offered = catalog(councils.settings)
    names = on_this_machine(models_named(request) or offered.configured, offered)
    local = {model for name, _, model in (n.partition(":") for n in names) if offered.providers[name].kind == "local"}
    return sorted(model for model in local if not is_downloaded(model))


def fetch(models: list[str]) -> None:
    for model in models:
        say(f"Fetching {model}. This happens once.")
        download(model)
