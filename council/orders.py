"""What the user of this machine allowed one council to touch on it.

A request can name no path or command. Those travel by an order in the private home folder, where only a local client
can put one, and an order holds only for the snapshot that came with it.
"""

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


def _file(settings: Settings, council: str) -> Path:
    return settings.home / "orders" / f"{council}.json"


def write_order(settings: Settings, council: str, order: Order) -> None:
    file = _file(settings, council)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    part = file.with_suffix(".part")
    part.write_text(order.model_dump_json())
    part.replace(file)


def own_order(settings: Settings, council: str) -> Order | None:
    try:
        return Order.model_validate_json(_file(settings, council).read_bytes())
    except (OSError, ValueError):
        return None


def order_for(settings: Settings, place: Place) -> Order:
    """An empty order, which allows nothing, unless one was placed for exactly this."""
    order = own_order(settings, place.council)
    return order if order and order.snapshot == (place.origin or place.snapshot) else Order()


def remove_order(settings: Settings, council: str) -> None:
    _file(settings, council).unlink(missing_ok=True)
