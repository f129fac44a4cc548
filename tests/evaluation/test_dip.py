import numpy as np
import polars as pl
import pytest

from consultflow.evaluation.drift import embedding_drift, share_drift
from tests.support.labels import evaluate, random_table, table

LATE = np.arange(800) >= 600
PHASES = np.where(LATE, "dip", "single")


def dip(seed=0, **planted):
    return random_table(800, seed, phase=PHASES, **planted)[0]


@pytest.mark.parametrize(
    ("planted", "why"),
    [({"recall": np.where(LATE, 0.5, 0.85)}, "F1 fell"), ({"other": np.where(LATE, 0.3, 0.04)}, "OTHER rose")],
)
def test_a_planted_drift_fails(planted, why):
    result = evaluate(dip(**planted))["dip"]
    assert result["verdict"] == "fail" and result["why"].startswith(why)


def test_without_drift_it_never_fails_and_mostly_passes():
    verdicts = [evaluate(dip(seed))["dip"]["verdict"] for seed in range(12)]
    assert "fail" not in verdicts and verdicts.count("pass") >= 9


def test_a_few_reviews_give_no_verdict():
    assert evaluate(dip(recall=np.where(LATE, 0.1, 0.9)).head(620))["dip"]["verdict"] == "too few reviews"


def test_a_different_mix_of_questions_is_not_drift():
    easy, hard = dip(0, recall=0.98), dip(1, recall=0.4).with_columns(question_id=pl.lit("q2"))
    result = evaluate(pl.concat([easy.head(640), hard.tail(300)]))
    assert result["phases"]["single"]["f1"] - result["phases"]["dip"]["f1"] > 0.2
    assert abs(result["dip"]["f1_change"]) < 0.06 and result["dip"]["verdict"] != "fail"


def test_one_failing_question_fails_the_whole():
    frames = [dip(recall=np.where(LATE, 0.5, 0.85)), *(dip(seed) for seed in range(1, 6))]
    result = evaluate(pl.concat(f.with_columns(question_id=pl.lit(f"q{n}")) for n, f in enumerate(frames, 1)))["dip"]
    assert (result["verdict"], result["why"].split(";")[0]) == ("fail", "it fails for q1")


def agreeing(late, question_id="q1", late_reviewer="A"):
    phases = ["single"] * 200 + ["dip"] * late
    frame = table(["A"] * (200 + late), ["A"] * 200 + [late_reviewer] * late, phase=phases)
    return frame.with_columns(question_id=pl.lit(question_id))


@pytest.mark.parametrize(
    ("late_reviewer", "verdict", "why"),
    [("B", "too few reviews", "harm exceeds the margin for q1,"), ("A", "pass", "too few reviews for a verdict on q1")],
)
def test_the_pool_does_not_hide_a_question_with_few_reviews(late_reviewer, verdict, why):
    frames = [agreeing(25, "q1", late_reviewer), *(agreeing(200, f"q{n}") for n in range(2, 8)), agreeing(0, "q8")]
    result = evaluate(pl.concat(frames))["dip"]
    assert result["f1_change_ci"][0] > -0.1 and result["verdict"] == verdict
    assert why in result["why"] and "q8 could not be tested" in result["why"]


@pytest.mark.parametrize(("late", "verdict"), [(30, "too few reviews"), (100, "pass")])
def test_reviews_that_change_nothing_still_leave_an_interval(late, verdict):
    result = evaluate(agreeing(late))["dip"]
    assert result["f1_change_ci"] == result["other_change_ci"] == pytest.approx([-3 / late, 3 / late])
    assert result["verdict"] == verdict


@pytest.mark.parametrize(
    ("late", "warned"), [([0.3, 0.2, 0.1], []), ([0.3, 0.4, 0.01], ["B"]), ([0.3, 0.2, 0.3], ["OTHER"])]
)
def test_shares_warn_when_they_move(late, warned):
    generator = np.random.default_rng(0)
    drift = share_drift(
        generator.random((900, 3)) < [0.3, 0.2, 0.1], generator.random((400, 3)) < late, ["A", "B", "OTHER"]
    )
    assert [key for key, share in drift.items() if share["warning"]] == warned


@pytest.mark.parametrize(("topics", "warning"), [(5, False), (6, True)])
def test_meaning_warns_of_a_new_topic(topics, warning):
    generator = np.random.default_rng(0)

    def vectors(size, topics):
        drawn = np.eye(32)[generator.integers(topics, size=size)] + generator.normal(0, 0.12, (size, 32))
        return (drawn / np.linalg.norm(drawn, axis=1, keepdims=True)).astype(np.float32)

    assert embedding_drift(vectors(400, 5), vectors(200, topics), seed=0)["warning"] is warning
