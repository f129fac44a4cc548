import numpy as np
import pytest
from scipy.stats import kendalltau, rankdata

from consultflow.evaluation.ranks import movement, ranks
from tests.support.labels import evaluate, table


def from_counts(model, reviewer, size, **settings):
    def cells(counts):
        return [";".join(key for key, count in counts.items() if n < count) for n in range(size)]

    return evaluate(table(cells(model), cells(reviewer)), **settings)["questions"]["q1"]


def test_the_scottish_question_2_ranks():
    model = dict(zip("ABCEDFGIHJ", [318, 277, 109, 68, 61, 53, 41, 16, 11, 6], strict=True))
    reviewer = dict(zip("BACEFDGIHJ", [329, 250, 142, 74, 71, 62, 57, 21, 12, 10], strict=True))
    question = from_counts(model, reviewer, 900, rank_threshold=0)
    assert [question[f"rank_{name}"] for name in ("themes", "mean", "max", "over_2")] == [10, 0.4, 1, 0]
    assert question["kendall_tau"] == pytest.approx(1 - 2 * 2 / 45)
    assert [row["key"] for row in question["ranks"]] == list(reviewer)


def test_either_side_can_lift_a_theme_to_the_threshold():
    question = from_counts(
        {"A": 50, "B": 7, "C": 1, "D": 6}, {"A": 50, "B": 1, "C": 7, "D": 6}, 100, rank_threshold=0.07
    )
    assert {row["key"]: row["moved"] for row in question["ranks"]} == {"A": 0, "B": 1, "C": 1}


def test_ties_share_the_average_rank():
    question = from_counts({"A": 9, "B": 9, "C": 5, "D": 2}, {"A": 1, "B": 9, "C": 5, "D": 2}, 10)
    assert {row["key"]: row["model"]["rank"] for row in question["ranks"]} == {"A": 1.5, "B": 1.5, "C": 3, "D": 4}
    assert (question["rank_max"], question["rank_over_2"]) == (2.5, 1)


def test_rank_intervals_are_wide_only_for_close_themes():
    cells = ["A"] * 200 + ["B"] * 51 + ["C"] * 49
    rows = evaluate(table(cells, cells))["questions"]["q1"]["ranks"]
    assert [row["reviewer"]["rank_ci"] for row in rows] == [[1, 1], [2, 3], [2, 3]]


@pytest.mark.parametrize("seed", range(5))
def test_ranks_and_tau_agree_with_scipy(seed):
    counts = np.random.default_rng(seed).integers(6, size=(2, 12))
    assert (ranks(counts) == rankdata(-counts, axis=-1)).all()
    assert movement(*counts)["kendall_tau"] == pytest.approx(kendalltau(*counts).statistic)
