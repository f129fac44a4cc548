"""Proposing, verifying and choosing, with the real teacher and a writer whose sentences are given."""

import pytest

from consultflow.data.records import Passage, Question
from consultflow.models.discovery.clustering import find_candidates
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.local.engine import LocalEngine
from consultflow.models.local.naming import common_points
from consultflow.models.local.naming.descriptions import describe, without_generated
from consultflow.settings.discovery import DiscoverySettings
from consultflow.settings.embedding import EmbeddingSettings
from consultflow.settings.local import LocalSettings
from tests.support.coded_library import ANSWERS, QUESTION, SMALL_TEACHER, THEMES
from tests.support.discovery import proposed

FALSE = ["An unstaffed building would feel perfectly safe", "The river should be dredged every year"]
REPEAT = "The librarians would be put out of work"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder, question = tmp_path_factory.mktemp("naming"), Question("q1", QUESTION)
    embedder = Embedder(EmbeddingSettings(), folder)
    passages = list(map(Passage.of, ANSWERS))
    senders = {passage.key: 8 if passage.text.startswith("It is not safe") else 1 for passage in passages}
    candidates = find_candidates(question, passages, embedder, DiscoverySettings(), seed=0, senders=senders)
    names = [*FALSE, REPEAT, *(THEMES[key] for key in ("SAFE", "JOBS", "SAVES", "COSTS"))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("consultflow.models.local.naming.longlist.written_names", lambda *_: names)
        patch.setattr(common_points, "_LISTS", [listed._replace(offered=4) for listed in common_points._LISTS])
        settings = LocalSettings(teacher=SMALL_TEACHER, second_embedder="")
        return proposed(LocalEngine(embedder, settings, folder, 0), question, candidates, 25)


def test_a_name_that_is_false_or_unrelated_is_not_listed(found):
    assert THEMES["SAFE"] in [theme.name for theme in found.shortlist]
    assert not set(FALSE) & {entry.name for entry in found.longlist}


def test_a_name_knows_that_many_people_sent_its_point(found):
    repeated = {theme.name: theme.repeated for theme in found.shortlist}
    assert (repeated[THEMES["SAFE"]], repeated[THEMES["SAVES"]]) == (True, False)


def test_one_point_named_twice_is_one_theme(found):
    assert len({REPEAT, THEMES["JOBS"]} & {theme.name for theme in found.shortlist}) == 1


def test_opposite_views_are_two_themes_with_their_own_members(found):
    fits = {theme.name: theme.fits for theme in found.shortlist}
    for key, opposite in (("SAVES", "COSTS"), ("COSTS", "SAVES")):
        held = [keys for point in fits[THEMES[key]] for text, keys in ANSWERS.items() if point in text]
        assert sum(key in keys for keys in held) >= 2
        assert not any(opposite in keys for keys in held)


def test_a_cluster_with_no_true_name_stays_on_the_longlist_in_its_own_words(found):
    stand_ins = [entry for entry in found.longlist if not entry.named]
    assert stand_ins
    assert all(entry.extracted for entry in stand_ins)
    assert not any(theme.extracted for theme in found.shortlist)


def test_only_what_people_wrote_in_a_description_is_kept_for_mapping():
    generated = describe("Fares are too high", ["tickets"], ["Dear tickets"] * 3, written=True)
    assert (
        generated == "Responses which say, in any words, that fares are too high. Words that they often use: tickets."
    )
    assert without_generated(f"{generated} Include passes.") == "Include passes."
    assert without_generated("In respondents’ words: “Too dear.” “Cut fares!”") == ""
