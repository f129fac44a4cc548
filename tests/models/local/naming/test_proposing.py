"""What the writer is shown, and which of its sentences are offered as names."""

import numpy as np
import pytest

from consultflow.data.records import Passage, Question
from consultflow.models.discovery.clustering import find_candidates
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.local.naming.form import NameForm
from consultflow.models.local.naming.groups import choose_groups
from consultflow.models.local.naming.proposing import written_names
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.naming.writer import prompt_of
from consultflow.settings.discovery import DiscoverySettings
from consultflow.settings.embedding import EmbeddingSettings
from consultflow.settings.local import LocalSettings
from tests.support.coded_library import ANSWERS, QUESTION

POINTS = ["Brenda says the long way round takes an extra half hour.", "Carers will be late."]
POINTS += [f"Drivers have {n} reasons." for n in range(40)]


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("proposing"), LocalSettings(second_embedder="")
    return Verifier(QUESTION, dict.fromkeys(ANSWERS, ""), Embedder(EmbeddingSettings(), folder), settings, folder)


@pytest.mark.parametrize(
    ("name", "suits"),
    [
        ("Closing the road would delay carers", True),
        ("The diversion makes carers late", True),
        ("Carers are delayed", False),
        ("Carers would be slow and dear", False),
        ("They would arrive too late", False),
        ("My carers would be delayed", False),
        ("Journeys would be slow, dear and dangerous", False),
        ("Closing the road is a bad idea", False),
        ("Closing the road is harmful to drivers", False),
        ("The diversion would delay Brenda every day", False),
        ("Carers like carers would be delayed", False),
        ("Signs would help with closing the road", False),
        ("The diversion would affect carers", False),
        ("The diversion would make a big difference to carers", False),
        ("The diversion would make no difference to carers", True),
        ("Carers would lose 30 minutes", False),
    ],
)
def test_a_name_is_one_impersonal_statement_with_a_point_of_its_own(name, suits):
    form = NameForm("What do you think of closing the road?", dict.fromkeys(POINTS, ""))
    assert form.suits(name, "Carers will be late.") is suits


def test_a_bare_verdict_is_a_name_only_where_people_gave_one():
    form = NameForm("Why did you give the hotel that score?", dict.fromkeys(POINTS, ""))
    assert form.suits("The hotel was excellent", "Excellent hotel")
    assert not form.suits("The hotel was excellent", "Lovely soft pillows")


@pytest.mark.parametrize(
    ("question", "answer", "name", "known"),
    [
        ("What should change in the town?", "", "The proposal would help carers", False),
        ("What do you think of the plans?", "", "The proposal would help carers", True),
        ("Please say why.", "Strongly disagree", "The proposal would help carers", True),
        ("What do you dislike in the app?", "", "The consultation documents are unclear", False),
        ("How was your consultation with the nurse?", "", "The consultation was too short", True),
        ("What makes a good neighbour?", "", "The service is welcoming", False),
        ("How was the service?", "", "The service is welcoming", True),
    ],
)
def test_a_name_may_not_speak_of_a_proposal_or_service_that_is_not_there(question, answer, name, known):
    assert NameForm(question, dict.fromkeys(POINTS, answer)).knows_subject(name) is known


def test_a_name_may_not_have_a_long_run_of_words_that_are_one_persons_alone():
    def suits(name, points):
        return NameForm("Why?", dict.fromkeys(points, "")).suits(name, POINTS[0])

    name = "The long way round takes an extra half hour"
    assert not suits(name, POINTS)
    assert suits(name, [*POINTS, name])
    assert suits("The long way round is slow", POINTS)


@pytest.mark.parametrize(("age", "suits"), [(16, True), (14, False)])
def test_a_name_may_have_only_the_questions_figures(age, suits):
    form = NameForm("Should people vote at 16?", dict.fromkeys(POINTS, ""))
    assert form.suits(f"People of {age} already pay tax", "They pay tax") is suits


@pytest.mark.parametrize(
    ("question", "points", "written", "name"),
    [
        ("Why?", ["I would pay more", "Dear for carers"], "Carers would pay more", "People would pay more"),
        ("Why?", ["As a carer I would pay more", "Dear for carers"], "Carers would pay more", "Carers would pay more"),
        ("What of carers?", ["I would pay more"], "Carers would pay more", "Carers would pay more"),
        ("Why?", ["Be kinder"], "Staff should be kinder", "Staff should be kinder"),
        ("Is the hall fit?", ["Too cold"], "It is too cold in the hall", "It is too cold"),
        ("Is the hall fit?", ["Cold hall"], "It is too cold in the hall", "It is too cold in the hall"),
        ("Is the hall fit?", ["Too cold", "Cold hall"], "It is too cold in the hall", "It is too cold"),
        ("Is the hall fit?", ["Too cold"], "It is too cold in winter", "It is too cold"),
        ("Is the hall fit?", ["Too cold", "Cold all winter"], "It is too cold in winter", "It is too cold in winter"),
        ("Why?", ["Post is safer"], "Members believe that post is safer", "People believe that post is safer"),
    ],
)
def test_a_name_loses_a_subject_or_an_ending_that_people_did_not_give(question, points, written, name):
    assert NameForm(question, dict.fromkeys(POINTS, "")).without_guesses(written, points) == name


def test_the_writer_is_never_shown_the_words_of_someone_who_refused_to_be_quoted(verifier):
    passages, embedder = list(map(Passage.of, ANSWERS)), verifier.first.embedder

    def shown(refused):
        unquotable = {passage.key for passage in refused}
        question, settings = Question("q1", QUESTION), DiscoverySettings()
        found = find_candidates(question, passages, embedder, settings, seed=0, unquotable=unquotable)
        answers = {point: "" for candidate in found for point in candidate.sample}
        groups = choose_groups(found, Verifier(QUESTION, answers, embedder, verifier.settings, verifier.folder))
        return {passage for group in groups for point in group for passage in passages if point in passage.text}

    refused = set(sorted(shown([]), key=lambda passage: passage.key)[::2])
    assert len(refused) > 5
    assert refused.isdisjoint(others := shown(refused))
    assert others


def test_a_group_offers_its_two_likeliest_sound_names(verifier, monkeypatch):
    sound = ["Librarians would lose their jobs", "Jobs would be cut back", "There would be fewer jobs"]
    written = [QUESTION, "job losses", "librarians would lose their jobs.", *sound]
    monkeypatch.setattr("consultflow.models.local.naming.proposing.write", lambda *_: [written, []])
    monkeypatch.setattr("consultflow.models.local.naming.proposing.likelihoods", lambda _, p, __: np.zeros(len(p)))
    assert written_names([["Job losses", "You will sack Pat"], ["See attached"]], verifier) == sound[:2]


def test_a_name_is_not_offered_unless_the_writer_finds_it_likely_for_its_nearest_points(verifier, monkeypatch):
    on_jobs = {prompt_of(QUESTION, [text]) for text, keys in ANSWERS.items() if "JOBS" in keys}

    def likelihoods(_, pairs, __):
        return np.array([-0.5 if prompt in on_jobs else -2.5 for prompt, _ in pairs])

    written = ["Staff would lose their jobs", "The building would not be safe"]
    monkeypatch.setattr("consultflow.models.local.naming.proposing.write", lambda *_: [written])
    monkeypatch.setattr("consultflow.models.local.naming.proposing.likelihoods", likelihoods)
    assert written_names([["Job losses"]], verifier) == written[:1]
