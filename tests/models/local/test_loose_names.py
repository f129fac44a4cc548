import numpy as np

from consultflow.models.local.loose_names import LooseNames


def adjusted(odds, readiness=(0, 0), doubted=0):
    taught = np.stack([odds, odds - doubted], axis=-1)
    return LooseNames(np.array(readiness, float), odds, taught).adjust(odds, taught)


def chances(*members):
    """Themes with this many sure members each, and one last statement that is a near thing for all."""
    odds = np.where(np.arange(200)[:, None] < members, 4.0, -4.0)
    odds[-1] = 0.3
    return odds


def test_a_near_thing_joins_a_common_theme_but_not_a_rare_one():
    odds = adjusted(chances(60, 2))
    assert (odds[-1] > 0).tolist() == [True, False]
    assert (odds[:2] > 0).all()


def test_a_near_thing_does_not_join_a_name_that_the_teacher_finds_in_anything():
    assert (adjusted(chances(60, 60), readiness=(0, 1.5))[-1] > 0).tolist() == [True, False]


def test_a_verdict_counts_for_less_when_those_on_similar_statements_disagree():
    assert (adjusted(chances(60, 60), doubted=np.array([0, 3]))[-1] > 0).tolist() == [True, False]
