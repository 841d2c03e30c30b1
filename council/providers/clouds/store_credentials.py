"""A cloud's default credential chain reads the same variables as a store in that cloud."""

import os

from council.providers.spec import ProviderSpec
from council.providers.wire import ProviderError
from council.settings import Settings


def keep_apart(spec: ProviderSpec, settings: Settings, schemes: tuple[str, ...], variable: str, setting: str) -> None:
    """For a provider with no credentials of its own. The store's may belong to another account, or another company."""
    if settings.store.partition("://")[0] in schemes and os.environ.get(variable) and not spec.share_store_credentials:
        raise ProviderError(
            f"{spec.title} would sign in with {variable}, which the store uses. Under [providers.{spec.name}] in "
            f"config.toml, give it its own with {setting}, or set share_store_credentials = true."
        )
