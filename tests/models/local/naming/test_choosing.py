from dataclasses import replace

import numpy as np
import pytest

from consultflow.data.records import Question
from consultflow.models.engine import Candidate, Proposal, SampledPoint
from consultflow.models.local.naming.choosing import choose
from consultflow.models.local.naming.common_points import common_points
from consultflow.tasks.engines import local_engine

CLEAN, LATE = [f"Clean the seats {n}" for n in range(3)], [f"Run until {n}" for n in range(3)]
CLUSTERS = [Candidate((), (), (), np.zeros(2), weight=6, sample=dict.fromkeys(CLEAN + LATE, SampledPoint("", 1)))]


def shortlist(vague_fit):
    fits = {"Vague": dict.fromkeys(CLEAN + LATE, vague_fit), "Clean": dict.fromkeys(CLEAN, 0.9)}
    fits["Late"] = dict.fromkeys(LATE, 0.9)
    return choose(CLUSTERS, [Proposal(name, "", {0: 1}, fits=own) for name, own in fits.items()], 25)


def test_a_name_that_many_points_barely_fit_loses_to_exact_ones():
    assert [theme.name for theme in shortlist(0.6)] == ["Clean", "Late"]


@pytest.mark.parametrize(
    ("fit", "common", "chosen"), [(0.82, False, True), (0.78, False, False), (0.78, True, True), (0.72, True, False)]
)
def test_a_written_name_needs_surer_points_than_a_common_one(fit, common, chosen):
    name = min(common_points()) if common else "The seats are in want of washing"
    crowd = [replace(CLUSTERS[0], weight=60)]
    fits = dict(zip(CLEAN, (0.95, fit, 0.6), strict=True))
    assert bool(choose(crowd, [Proposal(name, "", {0: 1}, fits=fits)], 25)) is chosen


def test_a_written_name_that_many_points_fit_needs_no_surer_ones():
    points = [f"Wash the seats {n}" for n in range(15)]
    crowd = [replace(CLUSTERS[0], weight=60, sample=dict.fromkeys(points, SampledPoint("", 1)))]
    assert choose(crowd, [Proposal("The seats are in want of washing", "", {}, fits=dict.fromkeys(points, 0.72))], 25)


def test_a_theme_that_fails_its_trial_gives_way_to_those_that_it_displaced(workspace, monkeypatch):
    monkeypatch.setattr("consultflow.models.local.naming.verifying.Verifier.misfit", lambda *_: (1, 6))
    (broad,) = shortlist(0.95)
    verified = local_engine(workspace, "q1").verify(Question("q1", "Why?"), [broad], [CLEAN + LATE])
    assert [theme.name for theme in verified] == ["Clean", "Late"]


@pytest.mark.parametrize(("others", "smallest"), [(10, 1), (30, 2), (60, 3), (400, 5)])
def test_a_theme_that_catches_next_to_nobody_leaves_the_shortlist(workspace, monkeypatch, others, smallest):
    monkeypatch.setattr("consultflow.models.local.naming.verifying.Verifier.misfit", lambda *_: None)
    sizes = [others, smallest, smallest - 1]
    themes = [Proposal(name, "", {0: 1}, fits={CLEAN[0]: 0.9}) for name in ("Common", "Small", "Rare")]
    caught = [[f"{theme.name} {n}" for n in range(size)] for theme, size in zip(themes, sizes, strict=True)]
    verified = local_engine(workspace, "q1").verify(Question("q1", "Why?"), themes, caught)
    assert [theme.name for theme in verified] == ["Common", "Small"]


def test_a_campaigns_own_point_stays_though_the_trial_read_it_once_or_not_at_all(workspace, monkeypatch):
    monkeypatch.setattr("consultflow.models.local.naming.verifying.Verifier._fits", lambda _, p, *__: np.ones(len(p)))
    names = "Common", "Read", "Missed", "Also missed"
    themes = [Proposal(name, "", {0: 1}, fits={f"{name}.": 0.9}, repeated=name != "Common") for name in names]
    caught = [[f"Answer {n}" for n in range(200)], ["Read."], [], []]
    assert local_engine(workspace, "q1").verify(Question("q1", "Why?"), themes, caught) == themes


def test_of_two_themes_that_catch_the_same_responses_only_the_first_stays(workspace, monkeypatch):
    monkeypatch.setattr("consultflow.models.local.naming.verifying.Verifier.misfit", lambda *_: None)
    themes = [Proposal(name, "", {0: 1}, fits={CLEAN[0]: 0.9}) for name in ("Clean", "Not dirty", "Seats")]
    caught = [CLEAN + LATE, CLEAN + LATE[1:], CLEAN[:2]]
    verified = local_engine(workspace, "q1").verify(Question("q1", "Why?"), themes, caught)
    assert [theme.name for theme in verified] == ["Clean", "Seats"]
