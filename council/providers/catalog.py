"""Which models can be named, and what each holds and costs. Imports no SDK, so the CLI may use it."""

import re

from council.domain.cost import Price
from council.domain.models import Catalog, ModelInfo, Offer, provider_of
from council.providers.abilities import abilities_of, is_tiny, output_limit, sees_images
from council.providers.registry import lazily
from council.providers.remembered import recall
from council.providers.spec import FACTS, ProviderSpec, names, require_window, spec_of
from council.settings import Settings

TINY_MODEL = f"local:{FACTS['local']['tiny']}"
CAPABLE_MODEL = f"local:{FACTS['local']['capable']}"
CAPABLE_MODEL_SIZE: str = FACTS["local"]["capable_size"]

FREE = Price(input=0, output=0, cache_read=0, cache_write=0)


def catalog(settings: Settings) -> Catalog:
    offers = {name: _offer(spec_of(name, settings)) for name in names(settings)}
    return Catalog(providers=offers, aliases={k: v for k, v in FACTS["aliases"].items() if k not in offers})


def _offer(spec: ProviderSpec) -> Offer:
    deep, standard = spec.deep or spec.default_model, spec.standard or spec.default_model
    return Offer(kind=spec.kind, deep=deep, standard=standard, configured=spec.is_configured)


def describe(model: str, settings: Settings) -> ModelInfo:
    """The facts of `provider:model`."""
    provider, _, bare = model.partition(":")
    spec = spec_of(provider, settings)
    require_window(spec, settings)
    window = window_of(spec, bare)
    return ModelInfo(
        name=model,
        kind=spec.kind,
        vendor=spec.vendor or _vendor(spec.served(bare)) or spec.name,
        # A compatible server's window holds the reply too.
        window=window - output_limit(spec, bare, window) if spec.kind == "compatible" else window,
        price=_price(spec, bare),
        tiny=is_tiny(spec, bare),
        tools=spec.kind != "local" and "tools" in abilities_of(spec, bare, window),
        sees_images=sees_images(spec, bare),
    )


def needs_permission(model: str, settings: Settings) -> bool:
    """Whether the model would run on the worker's machine though the worker's own settings do not offer it."""
    spec = spec_of(provider_of(model), settings)
    if spec.kind == "local":  # its name is a path to read or a thing to download, so each one needs leave
        offer = _offer(spec)
        return not (offer.configured and model.partition(":")[2] in (offer.deep, offer.standard))
    return spec.kind == "command" and spec.name not in settings.providers


def window_of(spec: ProviderSpec, model: str) -> int:
    if told := recall(spec, model, "listed").get("window"):
        return min(int(told), spec.window or int(told))
    if known := spec.window or spec.facts(model).get("window"):
        return int(known)
    if context := _listed(spec.price_list, spec.served(model))[0]:
        return context * 2 // 3 if spec.kind == "openai" else context  # OpenAI keeps up to a third for output
    return int(FACTS["kinds"][spec.kind]["window"])


def _vendor(model: str) -> str | None:
    known = (vendor for vendor, pattern in FACTS["vendors"].items() if re.search(pattern, model.lower()))
    return next(known, model.partition("/")[0].lower() if "/" in model else None)


def _price(spec: ProviderSpec, model: str) -> Price | None:
    served = spec.served(model)
    if given := spec.prices.get(model) or spec.prices.get(served):
        read = given.input if given.cache_read is None else given.cache_read
        write = given.input * (1 if spec.kind == "compatible" else 1.25)
        return Price(input=given.input, output=given.output, cache_read=read, cache_write=write)
    if spec.kind == "local":
        return FREE
    if known := recall(spec, model, "listed").get("price") or spec.facts(model).get("price"):
        return Price(**known)
    return _listed(spec.price_list, served)[1]


def _listed(price_list: str | None, model: str) -> tuple[int | None, Price | None]:
    return lazily("price_list").listed(price_list, model) if price_list else (None, None)
