"""Counters by provider, which a worker with a `metrics_address` serves to Prometheus beside Temporal's own."""

from temporalio.common import MetricMeter

from council.domain.cost import Cost


class Metrics:
    def __init__(self, meter: MetricMeter) -> None:
        self._calls = meter.create_counter("council_calls", "Model calls that were billed")
        self._tokens = meter.create_counter("council_tokens", "Tokens by kind; input includes cached")
        self._cost = meter.create_counter("council_cost_microdollars", "Spending, in millionths of a US dollar")
        self._retries = meter.create_counter("council_retries", "Failed calls that will be tried again")
        self._failures = meter.create_counter("council_failures", "Calls that failed for good")

    def spent(self, provider: str, cost: Cost) -> None:
        by = {"provider": provider}
        self._calls.add(cost.calls, by)
        self._cost.add(round(cost.usd * 1e6), by)
        for kind in ("input", "cached", "output"):
            self._tokens.add(getattr(cost, f"{kind}_tokens"), by | {"kind": kind})

    def failed(self, provider: str, *, retried: bool) -> None:
        (self._retries if retried else self._failures).add(1, {"provider": provider})
