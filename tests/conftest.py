"""One Temporal server for the run; for each test a task queue, a home and a stand-in of its own."""

import gc
import os
import ssl

import pytest

from chamber import Chamber
from standin import StandIn, Turn
from temporal_server import TemporalServer

FOREIGN = (
    "ANTHROPIC_",
    "OPENAI_",
    "GEMINI_",
    "OPENROUTER_",
    "GITHUB_",
    "GITLAB_",
    "AWS_",
    "TEMPORAL_",
    "COUNCIL_",
    "XDG_CONFIG_",
)
KEPT = ("COUNCIL_TEMPORAL_BINARY", "COUNCIL_AXE")

gc.set_threshold(100_000)  # with the SDKs loaded, each full collection takes a quarter of a second


def pytest_addoption(parser):
    parser.addoption("--real-temporal", action="store_true", help="run the `in_memory` tests on the real server")


def pytest_configure(config):
    config.addinivalue_line("markers", "in_memory: its `chamber` has the in-memory stand-in for Temporal")
    config.addinivalue_line("markers", "real_temporal: keeps the real server, in a file that is marked `in_memory`")


def pytest_runtest_logfinish():
    """What has outlived a test is mostly modules, which every later collection would walk again."""
    if gc.get_count()[1]:
        gc.collect()
        gc.freeze()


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
def _certificates_on_demand(request, monkeypatch):
    """Each new HTTP client would load the whole bundle, which costs more than most tests do. A folder is lazy."""
    folder = ssl.get_default_verify_paths().capath
    if folder and not request.node.get_closest_marker("local_model"):  # its download needs the user's own
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", folder)


@pytest.fixture
def models(_certificates_on_demand):
    """The stand-in for the model APIs. Set `models.script` to shape its answers."""
    server = StandIn(lambda call: Turn())
    yield server
    server.shutdown()


@pytest.fixture
def server_if_needed(request):
    """None for a test that is marked `in_memory`."""
    marked = request.node.get_closest_marker
    if marked("in_memory") and not marked("real_temporal") and not request.config.getoption("--real-temporal"):
        return None
    return request.getfixturevalue("temporal")


@pytest.fixture
async def chamber(server_if_needed, models, tmp_path, monkeypatch):
    """A client and a worker in this process. On the real server, the environment points child processes at the same."""
    async with Chamber(server_if_needed, models, tmp_path, monkeypatch) as running:
        yield running
