"""Microsoft Entra ID, for Foundry and Azure OpenAI without a key."""

import asyncio
from collections.abc import Awaitable, Callable

from azure.identity import DefaultAzureCredential, get_bearer_token_provider

from council.providers.clouds.store_credentials import keep_apart
from council.providers.spec import ProviderSpec
from council.settings import Settings


def tokens(spec: ProviderSpec, settings: Settings, scope: str) -> Callable[[], Awaitable[str]]:
    keep_apart(spec, settings, ("az", "azure", "abfs", "abfss", "adl"), "AZURE_CLIENT_SECRET", "`api_key_env`")
    token = get_bearer_token_provider(DefaultAzureCredential(), scope)
    token()  # so that the handshake finds a missing sign-in
    return lambda: asyncio.to_thread(token)
