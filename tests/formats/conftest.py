import pytest

from scripts import calm


@pytest.fixture(autouse=True)
def _calm_models_that_refuse_nothing(models):
    models.script = calm
    yield
    assert not [call.refusal for call in models.calls if call.refusal and "key" not in call.refusal.lower()]
