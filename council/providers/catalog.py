"""Which models can be named, and what each holds and costs. Imports no SDK, so the CLI may use it."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from council.domain.cost import Price
from council.domain.models import Catalog, ModelInfo, Offer, provider_of
from council.providers.spec import DEFAULT_MODEL, FACTS, Spec, names, require_window, spec_of
from council.settings import Settings

TINY_MODEL = f"local:{FACTS['local']['tiny']}"
CAPABLE_MODEL = f"local:{FACTS['local']['capable']}"
CAPABLE_MODEL_SIZE: str = FACTS["local"]["capable_size"]

FREE = Price(input=0, output=0, cache_read=0, cache_write=0)
OUTPUT_TOKENS = 32_000
"""Thinking counts against a call's output limit."""
SDK_VARIABLES = {
    "ANTHROPIC": "API_KEY AUTH_TOKEN BASE_URL CONFIG_DIR CUSTOM_HEADERS FEDERATION_RULE_ID IDENTITY_TOKEN "
    "IDENTITY_TOKEN_FILE ORGANIZATION_ID PROFILE SCOPE SERVICE_ACCOUNT_ID WEBHOOK_SIGNING_KEY WORKSPACE_ID",
    "OPENAI": "ADMIN_KEY API_KEY BASE_URL CUSTOM_HEADERS ORG_ID PROJECT_ID WEBHOOK_SECRET",
    "HF": "TOKEN",
}


def catalog(settings: Settings) -> Catalog:
    offers = {name: _offer(spec_of(name, settings), name in settings.providers) for name in names(settings)}
    return Catalog(providers=offers, aliases={k: v for k, v in FACTS["aliases"].items() if k not in offers})


def _offer(spec: Spec, in_config: bool) -> Offer:
    default = spec.deep or spec.standard
    if spec.kind == "local":
        default = default or FACTS["local"]["tiny"]
    elif spec.kind == "command" or not spec.preset:
        default = default or DEFAULT_MODEL
    # A gateway with no model chosen cannot fill a seat unless one is named.
    configured = spec.has_credentials if spec.is_sdk_default else in_config and default is not None
    return Offer(kind=spec.kind, deep=spec.deep or default, standard=spec.standard or default, configured=configured)


def describe(model: str, settings: Settings) -> ModelInfo:
    """The facts of `provider:model`."""
    provider, _, bare = model.partition(":")
    spec = spec_of(provider, settings)
    require_window(spec, settings)
    window = window_of(spec, bare)
    return ModelInfo(
        name=model,
        kind=spec.kind,
        vendor=spec.vendor or _vendor(spec.served_as.get(bare, bare)) or spec.name,
        # A compatible server's window holds the reply too.
        window=window - output_limit(spec, window) if spec.kind == "compatible" else window,
        price=_price(spec, bare),
        tiny=spec.facts(bare).get("tiny", False),
    )


def needs_permission(model: str, settings: Settings) -> bool:
    """Whether the model would run on the worker's machine though the worker's own settings do not offer it."""
    spec = spec_of(provider_of(model), settings)
    if spec.kind == "local":  # its name is a path to read or a thing to download, so each one needs leave
        offer = _offer(spec, spec.name in settings.providers)
        return not (offer.configured and model.partition(":")[2] in (offer.deep, offer.standard))
    return spec.kind == "command" and spec.name not in settings.providers


def credential_variables(settings: Settings) -> set[str]:
    """The environment variables that hold or steer any provider's credentials."""
    found = {f"{prefix}_{name}" for prefix, listed in SDK_VARIABLES.items() for name in listed.split()}
    for preset in FACTS["providers"].values():
        found |= {preset.get("api_key_env"), *preset.get("own_variables", ())} - {None}
    return found | {given.api_key_env for given in settings.providers.values() if given.api_key_env}


def window_of(spec: Spec, model: str) -> int:
    if known := spec.window or spec.facts(model).get("window"):
        return int(known)
    if context := _listed(spec.price_list, spec.served_as.get(model, model))[0]:
        return context * 2 // 3 if spec.kind == "openai" else context  # OpenAI keeps up to a third for output
    return int(FACTS["kinds"][spec.kind]["window"])


def output_limit(spec: Spec, window: int) -> int:
    return min(spec.max_output, window - 1) if spec.max_output else min(OUTPUT_TOKENS, window // 4)


def _vendor(model: str) -> str | None:
    known = (vendor for vendor, pattern in FACTS["vendors"].items() if re.search(pattern, model.lower()))
    return next(known, model.partition("/")[0].lower() if "/" in model else None)


def _price(spec: Spec, model: str) -> Price | None:
    served = spec.served_as.get(model, model)
    if given := spec.prices.get(model) or spec.prices.get(served):
        read = given.input if given.cache_read is None else given.cache_read
        write = given.input * (1 if spec.kind == "compatible" else 1.25)
        return Price(input=given.input, output=given.output, cache_read=read, cache_write=write)
    if spec.kind == "local":
        return FREE
    if known := spec.facts(model).get("price"):
        return Price(**known)
    return _listed(spec.price_list, served)[1]


@lru_cache(maxsize=256)
def _listed(price_list: str | None, model: str) -> tuple[int | None, Price | None]:
    """A model's context and price in genai-prices."""
    if not price_list:
        return None, None
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, listed = get_snapshot().find_provider_model(model, None, price_list, None)
    except LookupError:
        return None, None
    prices = listed.get_prices(datetime.now(UTC))

    def rate(name: str, otherwise: Any = None) -> Any:
        value = getattr(prices, f"{name}_mtok", None)
        return otherwise if value is None else float(getattr(value, "base", value))

    fresh, output = rate("input"), rate("output")
    if fresh is None or output is None:
        return listed.context_window, None
    read, write = rate("cache_read", fresh), rate("cache_write", fresh)
    return listed.context_window, Price(input=fresh, output=output, cache_read=read, cache_write=write)
