"""What `doctor` finds out about one provider."""

import asyncio
from typing import Literal

from council.domain.base import Model
from council.domain.models import Offer
from council.providers.abilities import known_features
from council.providers.catalog import describe
from council.providers.registry import Providers
from council.providers.remembered import recall
from council.providers.sign_ins import check_signed_in
from council.providers.spec import ProviderSpec
from council.providers.trial_call import try_model
from council.providers.weights import is_downloaded
from council.providers.wire import ProviderError
from council.settings import Settings


class ModelReport(Model):
    name: str
    window: int
    price: str
    features: dict[str, bool]
    """Those of which anything is known."""
    sources: dict[str, str]
    max_output: int | None = None
    """The limit that the server's refusal named."""
    call: str | None = None
    """How the call of `--call` went."""

    def lines(self) -> list[str]:
        told = [f"{'' if has else 'no '}{name} ({self.sources[name]})" for name, has in self.features.items()]
        told += [f"at most {self.max_output:,} tokens of reply (learnt)"] if self.max_output else []
        details = filter(None, (", ".join(told), self.call))
        return [f"{self.name}: {self.window:,} tokens of prompt, {self.price}", *(f"  {line}" for line in details)]


class ProviderReport(Model):
    name: str
    state: Literal["ok", "failed", "not configured", "in the worker", "not downloaded"]
    models: list[str]
    reason: str | None = None
    details: list[ModelReport] = []


async def check_provider(
    spec: ProviderSpec, offer: Offer, settings: Settings, providers: Providers, call: bool
) -> ProviderReport:
    """For a provider that is configured."""
    models = list(dict.fromkeys(filter(None, (offer.deep, offer.standard))))
    report, calls = ProviderReport(name=spec.name, state="ok", models=models), dict[str, str]()
    if spec.kind == "local" and not all(map(is_downloaded, models)):
        return report.model_copy(update={"state": "not downloaded"})
    try:
        provider = await providers.ready(spec.name)
        if spec.kind == "command":
            await asyncio.to_thread(check_signed_in, spec, settings)
        for model in models if spec.kind != "local" else ():  # a local model's handshake would load it
            await provider.handshake(model)
    except ProviderError as error:
        return report.model_copy(update={"state": "failed", "reason": str(error)})
    for model in models if call else ():
        try:
            cost, notices = await try_model(provider, model, describe(f"{spec.name}:{model}", settings).price)
            calls[model] = " ".join([f"The call worked, and its answer fits the schema. It cost {cost}.", *notices])
        except ProviderError as error:
            calls[model] = "The call failed."
            report.state, report.reason = "failed", " ".join(dict.fromkeys(filter(None, (report.reason, str(error)))))
    report.details = [_model_report(spec, model, settings, calls.get(model)) for model in models]
    return report


def _model_report(spec: ProviderSpec, model: str, settings: Settings, call: str | None) -> ModelReport:
    info, known = describe(f"{spec.name}:{model}", settings), known_features(spec, model)
    return ModelReport(
        name=model,
        window=info.window,
        price=f"${info.price.input:g} in and ${info.price.output:g} out per million"
        if info.price
        else "no known price",
        features={feature: has for feature, (has, _) in known.items()},
        sources={feature: source for feature, (_, source) in known.items()},
        max_output=recall(spec, model, "learnt").get("max_output"),
        call=call,
    )
