"""Keys and signed-in commands that the user has, and that get no seat until they are chosen."""

from contextlib import suppress
from typing import NamedTuple

from council.providers.sign_ins import check_signed_in
from council.providers.spec import PRESETS, ProviderSpec, spec_of
from council.providers.wire import ProviderError
from council.settings import Settings


class UnusedProvider(NamedTuple):
    name: str
    what: str
    """As in "GEMINI_API_KEY is set"."""
    models: list[str]
    """For a gateway with no default, the suggested ones."""

    @property
    def model(self) -> str:
        """What `--model` takes."""
        return f"{self.name}:{self.models[0]}" if self.models else self.name


def unused_keys(settings: Settings) -> list[UnusedProvider]:
    return [
        UnusedProvider(spec.name, f"{spec.api_key_env} is set", [] if spec.default_model else spec.suggested)
        for spec in _unconfigured(settings)
        if spec.key
    ]


def unused_providers(settings: Settings) -> list[UnusedProvider]:
    found = unused_keys(settings)
    for spec in _unconfigured(settings):
        if spec.status_arguments:
            with suppress(ProviderError):
                check_signed_in(spec, settings)
                found.append(UnusedProvider(spec.name, f"`{spec.name}` is signed in", []))
    return found


def _unconfigured(settings: Settings) -> list[ProviderSpec]:
    return [spec for name in PRESETS if not (spec := spec_of(name, settings)).is_configured]
