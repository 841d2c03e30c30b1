"""What can sit in a seat."""

from typing import Literal

from council.domain.base import Model
from council.domain.models import Tier


class Role(Model):
    name: str
    summary: str
    """One line: what it looks after."""
    kind: Literal["role", "skill", "advisor"] = "role"
    title: str = ""
    """How it is shown, where the name will not do: "in the manner of Charlie Munger"."""
    tier: Tier = "standard"
    opt_in: bool = False
    cues: list[str] = []
    """Words in a request that call for it, when rules alone draft the card."""
    origin: str = "built-in"
    text: str = ""
    """What its seat is told. Left out of what a workflow holds."""
