import numpy as np
import polars as pl
import pytest
from scipy.stats.contingency import association, chi2_contingency, crosstab

from tests.support.labels import evaluate, random_table, table


def check(frame):
    return evaluate(frame, ["group"])["equality"]["group"]


@pytest.mark.parametrize("count", [2, 3, 5])
def test_chi_squared_and_cramers_v_agree_with_scipy(count):
    groups = np.random.default_rng(count).integers(count, size=800)
    frame, _, _ = random_table(800, count, other=0.05 + 0.03 * groups, group=groups)
    counts = crosstab(groups, frame["reviewer_1"].list.contains("OTHER").to_numpy()).count
    expected, found = chi2_contingency(counts, correction=False), check(frame)
    assert (found["chi2"], found["p"]) == pytest.approx((expected.statistic, expected.pvalue))
    assert found["cramers_v"] == pytest.approx(association(counts, method="cramer"))
    assert found["cramers_v_ci"][0] < found["cramers_v"] < found["cramers_v_ci"][1]


@pytest.mark.parametrize(("planted", "measure"), [({"recall": [0.85, 0.6]}, "f1"), ({"other": [0.04, 0.16]}, "other")])
def test_a_planted_bias_is_found(planted, measure):
    groups = np.arange(1200) % 2
    found = check(random_table(1200, 0, group=groups, **{k: np.array(v)[groups] for k, v in planted.items()})[0])
    assert found["verdict"] == "differs"
    assert measure in found["groups"][1]["differs_in"]


def test_without_a_bias_none_is_found():
    verdicts = [check(random_table(450, seed, group=np.arange(450) % 3)[0])["verdict"] for seed in range(12)]
    assert set(verdicts) == {"inconclusive"}
    assert check(random_table(9000, 0, group=np.arange(9000) % 2)[0])["verdict"] == "similar"


def test_a_small_group_gets_no_verdict_however_many_answers_it_gave():
    frame = table(["A"] * 210, ["A"] * 200 + ["B"] * 10, group=["large"] * 200 + ["small"] * 10)
    found = check(pl.concat(frame.with_columns(question_id=pl.lit(f"q{n}")) for n in range(4)))
    small = found["groups"][1]
    assert (small["reviewed"], small["f1"], small["small"], small["verdict"]) == (40, 0, True, "too few reviews")
    assert found["verdict"] == "too few reviews"


def test_the_test_is_null_when_other_is_never_used():
    found = check(table(["A"] * 4, ["A"] * 4, group=["x", "y", "it's", None]))
    assert (found["chi2"], found["not_given"], len(found["groups"])) == (None, 1, 3)
    assert "none of these" in found["reasons"]["chi2"]
