from types import SimpleNamespace

import numpy as np
import pytest

from consultflow.models.local.decision import choose
from consultflow.models.local.stance import gives_no_reason
from consultflow.models.local.statements import Statement
from consultflow.models.local.student import Student, worth_judging
from consultflow.models.local.teacher import Teacher
from consultflow.models.local.weights import Scale


@pytest.mark.parametrize(
    ("chances", "chosen"), [([0.1, 0.9, 0.8], [1, 2]), ([0.9, 0.2], [0]), ([0.05, 0.1], []), ([0.0], []), ([1.0], [0])]
)
def test_the_set_with_the_best_expected_f1_is_chosen(chances, chosen):
    assert choose(np.array(chances))[0] == chosen


def test_a_scale_can_be_undone():
    scale, odds = Scale(0.6, -0.5), np.random.default_rng(0).normal(0, 3, (5, 4))
    assert scale.log_odds(scale.scores(odds)) == pytest.approx(odds)


@pytest.mark.parametrize("budget", [1, 7, 300, 100_000])
def test_the_teacher_keeps_to_its_budget(budget):
    assert worth_judging(np.random.default_rng(0).normal(size=(400, 12)), budget).sum() == min(budget, 400 * 3)


def test_the_teacher_hears_a_theme_that_nothing_resembles():
    likeness = np.random.default_rng(0).normal(size=(400, 12))
    likeness[:, 3] -= 50
    assert worth_judging(likeness, 300)[likeness[:, 3].argmax(), 3]


@pytest.mark.parametrize(
    ("text", "bare"),
    [("No!", True), ("I don't agree that parking should be free", True), ("No, too costly", False), ("Parking", False)],
)
def test_a_verdict_alone_gives_no_reason(text, bare):
    assert gives_no_reason(text, "Should parking be free?") is bare


def test_without_a_codebook_the_teacher_finds_where_a_large_theme_ends(monkeypatch, tmp_path):
    """Likeness puts only half of the second theme's members first. Asking about those alone would miss the rest."""
    place = np.linspace(-1, 1, 1000)
    likeness = np.column_stack([np.zeros(1000), 4 * (place - 0.5), np.full(1000, -1.0)])
    statements = [Statement(f"text {n}", "", ()) for n in range(1000)]
    sample = SimpleNamespace(statements=statements, features=np.column_stack([place, np.ones(1000)]))
    asked = []

    def teacher(_, pairs, __):
        asked.extend(pairs)
        return np.array([4.0 if "large" in name and int(text.split()[-1]) >= 500 else -4.0 for text, name in pairs])

    monkeypatch.setattr("consultflow.models.local.teacher.entailment", teacher)
    student = Student(Teacher("Why?", "any", tmp_path), sample, likeness, ["a", "large", "c"], 300, False)
    members = student.signals(sample, likeness)[:, 1, 0] > 0
    assert len(asked) == len(set(asked)) == 300
    assert members[500:].mean() > 0.9
    assert members[:400].mean() < 0.05
