"""What the user of this machine allowed one council to touch on it.

A request can name no path or command. Those travel by an order in the private home folder, where only a local client
can put one, and an order holds only for the snapshot that came with it.
"""

import os
import shutil
from pathlib import Path

from council.domain.base import Model
from council.domain.messages import Place
from council.settings import Settings


class Order(Model):
    snapshot: str = ""
    models: list[str] = []
    """Local models and commands."""
    checkout: Path | None = None
    checks: list[str] = []
    beads: Path | None = None
    repository: str | None = None
    """The GitHub repository of a pull request that the user named."""


def _folder(settings: Settings, council: str) -> Path:
    return settings.home / "orders" / council


def write_order(settings: Settings, council: str, order: Order) -> None:
    """Under its snapshot's name, so that a start that loses the race for an id overwrites nothing."""
    folder = _folder(settings, council)
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(exist_ok=True)
    part = folder / f"{order.snapshot}.{os.getpid()}.part"
    part.write_text(order.model_dump_json())
    part.replace(folder / f"{order.snapshot}.json")


def own_orders(settings: Settings, council: str) -> list[Order]:
    try:
        return [Order.model_validate_json(file.read_bytes()) for file in _folder(settings, council).glob("*.json")]
    except (OSError, ValueError):
        return []


def order_for(settings: Settings, place: Place) -> Order:
    """An empty order, which allows nothing, unless one was placed for exactly this."""
    wanted = place.origin or place.snapshot
    return next((order for order in own_orders(settings, place.council) if order.snapshot == wanted), Order())


def remove_order(settings: Settings, council: str) -> None:
    shutil.rmtree(_folder(settings, council), ignore_errors=True)
