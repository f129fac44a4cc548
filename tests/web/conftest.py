import pytest

from tests.support.web import Team, fill


@pytest.fixture
def team(workspace):
    return Team(fill(workspace))


@pytest.fixture
def any_team(any_workspace):
    return Team(fill(any_workspace))


@pytest.fixture
def drafting(workspace):
    return Team(fill(workspace, mapped=False))
