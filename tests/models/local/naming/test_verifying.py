"""How the default teacher's verdicts become fits. The verdicts are scripted, as that model is too large for tests."""

from collections import Counter

import numpy as np
import pytest

from consultflow.models.embedding.embedder import Embedder
from consultflow.models.local.naming.common_points import common_points, nearest_common_points
from consultflow.models.local.naming.verifying import FITS_PLAINLY, Verifier, is_stated
from consultflow.models.local.stance import reason_in
from consultflow.settings.embedding import EmbeddingSettings
from consultflow.settings.local import LocalSettings
from tests.support.coded_library import ANSWERS, QUESTION, THEMES

JOBS = [text for text, keys in ANSWERS.items() if keys == {"JOBS"}]


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("verifying"), LocalSettings(second_embedder="")
    return Verifier(QUESTION, dict.fromkeys(ANSWERS, ""), Embedder(EmbeddingSettings(), folder), settings, folder)


@pytest.fixture
def teach(monkeypatch):
    def teach(verdict):
        def scripted(_, pairs, __):
            return np.array([verdict(*pair) for pair in pairs], float)

        monkeypatch.setattr("consultflow.models.local.teacher.entailment", scripted)

    return teach


@pytest.mark.parametrize(("verdict", "stated"), [(5, True), (1, False)], ids=["sure", "only ever likely"])
def test_a_name_stands_only_if_some_points_say_just_that(verifier, teach, verdict, stated):
    teach(lambda text, _: verdict if text.endswith(tuple(JOBS)) else -5)
    fits, *_ = verifier.catches([THEMES["JOBS"], THEMES["HOURS"], THEMES["TECH"]])
    assert fits
    assert set(fits) <= set(JOBS)
    assert is_stated(fits.values()) is stated


@pytest.mark.parametrize(("nearest", "found"), [(-0.9, True), (-6, False)], ids=["near miss", "plain miss"])
def test_the_search_goes_on_past_nearest_points_that_nearly_fit(verifier, teach, nearest, found):
    first = set()

    def verdict(text, name):
        if name != THEMES["JOBS"] or not text.endswith(tuple(JOBS)):
            return -6
        if len(first) < 2:
            first.add(text)
        return nearest if text in first else 6

    teach(verdict)
    fits, *_ = verifier.catches([THEMES["JOBS"], THEMES["HOURS"], THEMES["TECH"]])
    assert bool(fits) is found


def test_a_name_takes_the_points_of_a_narrower_one_and_not_the_reverse(verifier, teach):
    narrow, broad = "Librarians would lose their jobs", "People would lose their jobs"
    teach(lambda text, name: 5 if narrow in text and name == broad else -5)
    many = {f"point {n}": 0.9 for n in range(10)}
    caught = {narrow: many | {"a": 0.8}, broad: many | {"b": 0.9}}
    caught |= {name: many | {key: 0.9} for key, name in THEMES.items() if key != "JOBS"}
    joined = verifier.with_implied(caught)
    assert joined[broad].pop("a") == FITS_PLAINLY
    assert joined == caught


def test_the_search_stops_early_for_a_name_that_only_rewords_a_better_one(verifier, teach):
    better, reworded, asked = "Librarians would lose their jobs", "The librarians would lose their jobs", Counter()

    def verdict(text, name):
        asked[name] += 1
        return (6 if name == better else 4) if text.endswith(tuple(JOBS)) else -5

    teach(verdict)
    verifier.catches([reworded, better, THEMES["HOURS"], THEMES["TECH"]])
    assert asked[THEMES["TECH"]] <= 2 < asked[reworded] < asked[better]


def test_common_points_are_offered_by_subject_and_only_once(verifier):
    first = nearest_common_points(verifier, set())
    assert any("hours" in name for name in first)
    assert "Public bodies should cut wasteful spending" in first, "a broad point has a place beside the narrow ones"
    assert not any("flood" in name.lower() for name in first)
    assert set(first).isdisjoint(nearest_common_points(verifier, set(first)))


def test_every_common_point_has_the_form_of_a_name():
    assert len(common_points()) > 1000
    assert [name for name in common_points() if not (4 <= len(name.split()) <= 12 and name[-1].isalpha())] == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The park should not be sold, because children play there", "children play there"),
        ("Children are safe as it is fenced", "Children are safe as it is fenced"),
        ("No because of the trees", "No because of the trees"),
    ],
)
def test_the_writer_is_shown_the_reason_without_the_verdict(text, reason):
    assert reason_in(text, "Should the park be sold?") == reason
