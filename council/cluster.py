"""The connection to Temporal, for clients and workers alike."""

from typing import Any

from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig

from council.domain.errors import BadInput, Unreachable


def configured_cluster() -> dict[str, Any] | None:
    """The options for `Client.connect` from Temporal's own variables and profile file, if they name an address."""
    try:
        options = dict(ClientConfig.load_client_connect_config())
    except (RuntimeError, ValueError, OSError) as error:
        raise BadInput(f"Temporal's configuration cannot be read: {error}") from None
    return options if options.get("target_host") else None


async def connect(options: dict[str, Any]) -> Client:
    try:
        return await Client.connect(**options, data_converter=pydantic_data_converter)
    except (RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0][:300]
        raise Unreachable(
            f"Temporal at {options['target_host']} is out of reach ({cause}). Start it, or check TEMPORAL_ADDRESS."
        ) from None
