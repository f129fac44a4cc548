"""When the teacher asks the writer for a second opinion. Both models' scores are scripted."""

import numpy as np
import pytest

from consultflow.models.local.head import head
from consultflow.models.local.teacher import Teacher

LONG = "long " * 40
SCORES = {"borne out": (0, 2), "not borne out": (0, -1), "far off": (-5, 2), LONG: (0, 2)}


@pytest.fixture(autouse=True)
def scripted(monkeypatch):
    def entailment(_, pairs, __):
        return np.array([SCORES[premise.removeprefix("Why? ")][0] for premise, _ in pairs], float)

    def lifts(_, __, cases, ___):
        return np.array([SCORES[text][1] for text, _ in cases], float)

    monkeypatch.setattr("consultflow.models.local.teacher.entailment", entailment)
    monkeypatch.setattr("consultflow.models.local.teacher.lifts", lifts)


def verdicts(model, writer, folder):
    return Teacher("Why?", model, folder, writer).verdicts([(text, "Fees are high", "") for text in SCORES]).tolist()


def test_the_writer_settles_a_doubt_either_way_but_only_on_a_text_that_it_reads_whole(tmp_path):
    borne_out, not_borne_out, far_off, long = verdicts(head().model, "any", tmp_path)
    assert borne_out > 0 > not_borne_out
    assert (far_off, long) == (-5, 0)


@pytest.mark.parametrize(("model", "writer"), [(head().model, ""), ("another", "any")])
def test_with_no_writer_or_another_teacher_the_verdicts_stand(model, writer, tmp_path):
    assert verdicts(model, writer, tmp_path) == [0, 0, -5, 0]
