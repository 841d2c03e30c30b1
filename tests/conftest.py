"""One Temporal server for the run; for each test a task queue, a home and a stand-in of its own."""

import gc
import os

import pytest

from chamber import Chamber
from standin import StandIn, Turn
from temporal_server import TemporalServer

FOREIGN = ("ANTHROPIC_", "OPENAI_", "GEMINI_", "OPENROUTER_", "GITHUB_", "AWS_", "TEMPORAL_", "COUNCIL_", "XDG_CONFIG_")
KEPT = ("COUNCIL_TEMPORAL_BINARY", "COUNCIL_AXE")

gc.set_threshold(100_000)  # with the SDKs loaded, each full collection takes a quarter of a second


@pytest.fixture(autouse=True, scope="session")
def _no_real_model_or_cluster():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(FOREIGN) and name not in KEPT]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    server = TemporalServer(tmp_path_factory.mktemp("temporal")).start()
    yield server
    server.stop()


@pytest.fixture
def models():
    """The stand-in for the model APIs. Set `models.script` to shape its answers."""
    server = StandIn(lambda call: Turn())
    yield server
    server.shutdown()


@pytest.fixture
async def chamber(temporal, models, tmp_path, monkeypatch):
    """A client and a worker in this process. The environment points child processes at the same."""
    async with Chamber(temporal, models, tmp_path, monkeypatch) as running:
        yield running
