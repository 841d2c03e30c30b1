"""Tokens and money."""

from math import ceil

from council.domain.base import Model


class Price(Model):
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float


class Usage(Model):
    """One call's tokens. `input_tokens` includes those read from the cache and those written to it."""

    input_tokens: int = 0
    cached_tokens: int = 0
    written_tokens: int = 0
    output_tokens: int = 0


class Cost(Model):
    usd: float = 0.0
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    unpriced_tokens: int = 0
    """Tokens of models with no known price. They are not in `usd`."""
    estimated_calls: int = 0
    """Calls that failed, were dropped or reported no usage, and so are counted by estimate."""

    def __add__(self, other: "Cost") -> "Cost":
        summed = {name: getattr(self, name) + getattr(other, name) for name in Cost.model_fields}
        return Cost(**summed | {"usd": round(summed["usd"], 8)})

    def __sub__(self, other: "Cost") -> "Cost":
        return self + Cost(**{name: -amount for name, amount in other})

    @property
    def against_cap(self) -> float:
        """What the cap is compared with: dollars, plus unpriced tokens at their share of the token cap."""
        return self.usd + self.unpriced_tokens / UNPRICED_TOKENS_PER_DOLLAR

    def __str__(self) -> str:
        unpriced = f"{self.unpriced_tokens:,} unpriced tokens"
        if not self.unpriced_tokens:
            return dollars(self.usd)
        return f"{dollars(self.usd)} and {unpriced}" if self.usd else unpriced


UNPRICED_TOKENS_PER_DOLLAR = 200_000
BYTES_PER_TOKEN = 3.5


def dollars(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def whole_cents(usd: float) -> float:
    """Rounded up, for an amount that someone will type back and that must then be enough."""
    return ceil(usd * 100) / 100


def tokens_in(*texts: str) -> int:
    """An estimate that leans high for prose, and is near for code and Chinese."""
    return int(sum(len(text.encode(errors="replace")) for text in texts) / BYTES_PER_TOKEN)


def cost_of(usage: Usage, price: Price | None, *, estimated: bool = False) -> Cost:
    cost = Cost(calls=1, estimated_calls=int(estimated), **usage.model_dump(exclude={"written_tokens"}))
    if price is None:
        cost.unpriced_tokens = usage.input_tokens + usage.output_tokens
    else:
        fresh = usage.input_tokens - usage.cached_tokens - usage.written_tokens
        cost.usd = (
            fresh * price.input
            + usage.cached_tokens * price.cache_read
            + usage.written_tokens * price.cache_write
            + usage.output_tokens * price.output
        ) / 1e6
    return cost
