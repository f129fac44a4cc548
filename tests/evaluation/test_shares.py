import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.evaluation_coverage import at_stopping, coverage, population
from consultflow.evaluation.labels import labels_of
from consultflow.evaluation.shares import corrected_shares
from consultflow.evaluation.stopping import progress_of
from consultflow.settings.evaluation import EvaluationSettings
from tests.support.labels import KEYS, evaluate, random_table, table


def shares(frame, keys="AB"):
    return {row["key"]: row for row in corrected_shares(labels_of(frame, list(keys))).to_dicts()}


def only_first(frame, reviews):
    numbered = frame.with_columns(saved_at=pl.int_range(pl.len()))
    return numbered.with_columns(reviewer_1=pl.when(pl.col("saved_at") < reviews).then("reviewer_1"))


@pytest.mark.parametrize("quality", [(0.75, 0.9), (0.55, 0.55)])
def test_intervals_cover_the_truth_95_percent_of_the_time(quality):
    generator = np.random.default_rng(0)
    covered = coverage(*population(*quality, generator), 2000, generator)
    assert covered.min() >= 0.93 and covered.max() <= 0.97


def test_the_estimate_is_the_prediction_powered_one_with_the_best_weight():
    frame, truth, model = random_table(2000, 0)
    for n, share in enumerate(shares(only_first(frame, 200), KEYS).values()):
        reviewer, predicted = truth[:200, n], model[:200, n]
        weight = np.cov(reviewer, predicted)[0, 1] / predicted.var(ddof=1)
        assert share["raw"] == model[:, n].mean()
        assert share["corrected"] == pytest.approx(weight * share["raw"] + (reviewer - weight * predicted).mean())


def test_a_rare_theme_with_no_disagreement_keeps_a_width():
    model = (["A"] + [""] * 49) * 100
    rare, absent = shares(table(model, model[:200] + [None] * 4800)).values()
    assert rare["corrected"] == pytest.approx(0.02)
    assert rare["low"] < 0.015 and rare["high"] > 0.03
    assert absent["corrected"] == 0 and absent["high"] > 0.01


def test_reviewing_everything_gives_the_reviewers_share_exactly():
    share = shares(table(["A"] * 3 + [""] * 7, ["A"] * 5 + [""] * 5))["A"]
    assert (share["raw"], share["corrected"], share["low"], share["high"]) == (0.3, 0.5, 0.5, 0.5)


@given(st.lists(st.tuples(st.sampled_from(["", "A"]), st.sampled_from(["", "A", "A", None])), min_size=1, max_size=60))
def test_an_interval_holds_its_estimate_and_nothing_impossible(rows):
    model, reviewer = map(list, zip(*rows, strict=True))
    share = shares(table(model, reviewer))["A"]
    assert (share["corrected"] is None) == (share["reason"] is not None)
    if share["reason"] is None:
        least, most = reviewer.count("A") / len(rows), 1 - reviewer.count("") / len(rows)
        assert least - 1e-9 <= share["low"] <= share["corrected"] <= share["high"] <= most + 1e-9


def test_cohorts_reviewed_at_different_rates_are_weighted():
    # The model misses A in every late response, and late responses are a tenth of the whole but half of the sample.
    reviewer = [""] * 100 + [None] * 1700 + ["A"] * 100 + [None] * 100
    assert shares(table([""] * 2000, reviewer, cohort=[0] * 1800 + [1] * 200))["A"]["corrected"] == pytest.approx(0.1)


def test_cohorts_reviewed_at_one_rate_are_pooled():
    frame = only_first(random_table(2000, 0)[0], 200)
    assert shares(frame.with_columns(cohort=pl.int_range(2000) % 40)) == shares(frame)


def test_reviews_do_not_speak_for_a_large_cohort_that_they_missed():
    reviewer = ["A"] * 400 + [None] * 1600
    missed = shares(table(["A"] * 2000, reviewer, cohort=[0] * 1500 + [1] * 500))["A"]
    assert missed["corrected"] is None and "500 responses" in missed["reason"]
    few = shares(table(["A"] * 2000, reviewer, cohort=[0] * 1940 + [1] * 60))["A"]
    assert few["corrected"] == 1 and "60 responses" in few["caveat"]


def test_a_table_weights_dip_reviews_when_it_marks_every_late_row():
    reviewer = [""] * 100 + [None] * 1700 + ["A"] * 100 + [None] * 100
    marked = evaluate(table([""] * 2000, reviewer, phase=[None] * 1800 + ["dip"] * 200))
    pooled = evaluate(table([""] * 2000, reviewer, phase=[None] * 1800 + ["dip"] * 100 + [None] * 100))
    assert [r["questions"]["q1"]["shares"]["A"]["corrected"] for r in (marked, pooled)] == pytest.approx([0.1, 0.5])
    assert [any("pool" in note for note in r["notes"]) for r in (marked, pooled)] == [False, True]


def test_a_sample_that_was_plainly_picked_is_called_out():
    model = ["A"] * 100 + [""] * 900
    assert "may not be a random sample" in shares(table(model, ["A"] * 100 + [None] * 900))["A"]["caveat"]
    assert shares(only_first(random_table(2000, 0)[0], 200))["A"]["caveat"] is None


def test_the_sample_size_is_fixed_by_the_pilot():
    frame, settings = random_table(4000, 0)[0], EvaluationSettings(margin=0.03)
    early, *later, done = (progress_of(labels_of(only_first(frame, n), KEYS), settings) for n in (40, 100, 180, 2000))
    assert (early.needed, early.provisional) == (60, True)
    assert later[0].reviewed + later[0].needed == later[1].reviewed + later[1].needed > 180
    assert done.needed == 0 and done.achieved < 0.03


def test_stopping_reaches_the_margin_and_keeps_the_coverage():
    generator = np.random.default_rng(0)
    _, margin, covered = at_stopping(*population(0.75, 0.9, generator, 3000), 200, generator)
    assert margin == pytest.approx(0.03, abs=0.003)
    assert 0.93 <= covered <= 0.97


def test_only_clear_ranks_are_settled():
    cells = (["A"] * 14 + ["B"] * 3 + ["C"] * 3) * 100
    progress = progress_of(labels_of(only_first(table(cells, cells), 210), "ABC"), EvaluationSettings())
    assert progress.settled_keys == ("A",)
    assert progress.rank_ranges == {"A": (1, 1), "B": (2, 3), "C": (2, 3)}


def test_a_table_of_reviewed_rows_alone_says_that_it_is_taken_for_a_census():
    whole = table(["A", "B"] * 20, ["A"] * 40)
    sampled = table(["A", "B"] * 20, ["A"] * 20 + [None] * 20).with_columns(question_id=pl.lit("q2"))
    result = evaluate(pl.concat([whole, sampled]))
    first, second = (result["questions"][i]["shares"]["A"] for i in ("q1", "q2"))
    assert (first["low"], first["high"]) == (1, 1) and "every row is reviewed" in first["caveat"]
    assert second["caveat"] is None
    assert result["notes"][-1].startswith("Every row of q1 is reviewed")
