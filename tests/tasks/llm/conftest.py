import pytest

from tests.support.endpoint import ScriptedEndpoint
from tests.support.llm import THEMES, prepared


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as running:
        yield running


@pytest.fixture
def make(tmp_path, endpoint):
    """A workspace on the scripted endpoint, with small batches and short waits."""

    def build(answers, themes=THEMES, columns=None, **llm):
        overrides = endpoint.settings(**{"batch_size": 10, "patience": 2} | llm)
        return prepared(tmp_path / "workspace", overrides, answers, themes, **columns or {})

    return build
