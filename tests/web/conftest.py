import pytest

from fake_github import FakeGitHub
from repos import make_repo
from web_server import serving


@pytest.fixture
async def web(chamber):
    async with serving(chamber.settings) as served:
        yield served


@pytest.fixture
def shop(tmp_path):
    """A repository on the branch `feature`, which breaks a sum."""
    files = {"AGENTS.md": "Money is never a float.\n", "pay.py": "total = a + b\n", "cart.py": "import pay\n"}
    repo = make_repo(tmp_path / "shop", files, origin="git@github.com:Acme/Shop.git")
    repo.git("switch", "-c", "feature")
    repo.commit({"pay.py": "total = a - b\n"})
    return repo


@pytest.fixture
def github(shop, monkeypatch):
    with FakeGitHub(shop.root) as fake:
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        yield fake
