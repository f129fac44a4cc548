import pytest

from consultflow.report.phrases import percent


@pytest.mark.parametrize(
    ("share", "shown"), [(0, "0%"), (0.005, "<1%"), (0.125, "13%"), (0.996, ">99%"), (1, "100%"), (None, "–")]
)
def test_rounding_never_turns_someone_into_no_one_or_most_into_all(share, shown):
    assert percent(share) == shown
