"""Who may sit, and on which model."""

import re
from collections import Counter
from collections.abc import Sequence

from council.domain.base import Model
from council.domain.card import Card, Seat
from council.domain.commands import match_name, name_key
from council.domain.errors import BadInput, suggestion
from council.domain.formats import CHAIR, SHAPES
from council.domain.models import Catalog, Tier, provider_of
from council.domain.request import Format
from council.domain.roles import Role

NO_PROVIDER = (
    "No model provider is configured. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, add a provider to config.toml, "
    "or name a model with --model."
)


class Bench(Model):
    """The roles and models that one council's seats are drawn from."""

    format: Format
    catalog: Catalog
    roles: dict[str, Role]
    broken: list[str] = []
    """Why role files were skipped. Each starts with the role's name and a colon."""
    model: str | None = None
    deep: bool = False
    max_budget: float

    def default_model(self, tier: Tier, seated: Sequence[Seat] = ()) -> str:
        """Spreads seats over the configured providers."""
        if self.model:
            return self.catalog.resolve(self.model, tier)
        if not self.catalog.configured:
            raise BadInput(NO_PROVIDER)
        load = Counter(provider_of(seat.model) for seat in seated)
        # A local model is a stand-by: it gets seats only when nothing else is configured.
        provider = min(self.catalog.configured, key=lambda p: (self.catalog.providers[p].kind == "local", load[p]))
        return self.catalog.resolve(provider, tier)

    def seat(self, typed: str, seated: Sequence[Seat], why: str = "you asked for it") -> Seat:
        """A new seat for `ROLE` or `ROLE=MODEL`. Where seats are models, for `MODEL` too."""
        name, _, model = (part.strip() for part in typed.partition("="))
        kind = SHAPES[self.format].seats
        if kind == "models":
            seat = self._member(name, model, seated)
        elif kind == "viewpoints":
            known = self.roles.get(name_key(name))
            seat = self._of_role(known) if known else Seat(role=" ".join(name.split())[:60], model="")
        else:
            seat = self._of_role(self.role(name))
        if name_key(seat.role) in ("", CHAIR):
            raise BadInput(f"`{typed}` cannot be a seat. Name a role; the chair never takes one.")
        if any(name_key(other.role) == name_key(seat.role) for other in seated):
            raise BadInput(f"{seat.role} already has a seat.")
        seat.tier = "deep" if self.deep else seat.tier
        seat.why = why
        if not seat.model:
            seat.model = self.catalog.resolve(model, seat.tier) if model else self.default_model(seat.tier, seated)
        return seat

    def role(self, typed: str) -> Role:
        for warning in self.broken:
            if name_key(warning.partition(":")[0]) == name_key(typed):
                raise BadInput(f"That role cannot be used. {warning}")
        by_title = {role.title: name for name, role in self.roles.items() if role.title}
        name = match_name(typed, self.roles) or by_title.get(match_name(typed, by_title) or "")
        if name is None:
            raise BadInput(
                f"`{typed}` is not a known role.{suggestion(typed, self.roles)} Choose from: {', '.join(self.roles)}."
            )
        return self.roles[name]

    def _of_role(self, role: Role) -> Seat:
        tier: Tier = "standard" if self.format == "experts" else role.tier
        return Seat(role=role.name, model="", title=role.title, ground=role.summary, tier=tier)

    def _member(self, name: str, model: str, seated: Sequence[Seat]) -> Seat:
        resolved = self.catalog.resolve(model or name, "deep")
        role = name if model else provider_of(resolved)
        if not model and (twins := sum(bool(re.fullmatch(rf"{re.escape(role)}(-\d+)?", s.role)) for s in seated)):
            role = next(f"{role}-{n}" for n in range(twins + 1, 99) if all(s.role != f"{role}-{n}" for s in seated))
        return Seat(role=role, model=resolved, tier="deep")


def check_roster_size(card: Card) -> None:
    shape = card.shape
    if not shape.fewest <= len(card.seats) <= shape.most:
        named = "--members" if shape.seats == "models" else "--seats"
        raise BadInput(
            f"`{card.format}` takes {shape.fewest} to {shape.most} seats, and this would make {len(card.seats)}. "
            f"Change the roster on the card, or with {named}."
        )
