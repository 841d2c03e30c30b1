"""What a model can do at one address. `data/models.toml` lists the features that a request may use."""

import re
from dataclasses import dataclass, replace

from council.providers.remembered import recall
from council.providers.spec import FACTS, FEATURES, ProviderSpec

OUTPUT_TOKENS = 32_000
"""Thinking counts against a call's output limit."""


@dataclass(frozen=True)
class Abilities:
    lacks: frozenset[str]
    max_output: int
    is_tiny: bool

    def __contains__(self, feature: str) -> bool:
        return feature not in self.lacks

    def without(self, feature: str) -> "Abilities":
        return replace(self, lacks=self.lacks | {feature})


def known_features(spec: ProviderSpec, model: str) -> dict[str, tuple[bool, str]]:
    """Whether the model has each feature of which anything is known, and who says so. Later sources win."""
    name = spec.served(model).lower()
    built_in = {
        feature: False for feature, models in FACTS["refuses"].get(spec.kind, {}).items() if re.match(models, name)
    }
    sources = {
        "built in": built_in,
        "listed": recall(spec, model, "listed"),
        "learnt": recall(spec, model, "learnt"),
        "config.toml": spec.set_features(model),
    }
    return {f: (has, source) for source, facts in sources.items() for f, has in facts.items() if f in FEATURES}


def abilities_of(spec: ProviderSpec, model: str, window: int) -> Abilities:
    lacks = frozenset(feature for feature, (has, _) in known_features(spec, model).items() if not has)
    return Abilities(lacks, output_limit(spec, model, window), is_tiny(spec, model))


def is_tiny(spec: ProviderSpec, model: str) -> bool:
    return bool(spec.facts(model).get("tiny") or recall(spec, model, "listed").get("tiny"))


def sees_images(spec: ProviderSpec, model: str) -> bool:
    """The card promises it before any call, so a model of which nothing is known does not."""
    if spec.kind in ("command", "local"):
        return False
    if known := known_features(spec, model).get("images"):
        return known[0]
    return spec.kind != "compatible" or spec.preset == "gemini"


def output_limit(spec: ProviderSpec, model: str, window: int) -> int:
    shares_window = spec.kind == "compatible"
    if spec.max_output:
        return min(spec.max_output, window - 1) if shares_window else spec.max_output
    told = (recall(spec, model, "listed").get("max_output"), recall(spec, model, "learnt").get("max_output"))
    return min(filter(None, (OUTPUT_TOKENS, window // 4 if shares_window else None, *told)))
