"""What the writer is shown, and which of its sentences are offered as names."""

import pytest

from consultflow.data.records import Passage, Question
from consultflow.models.discovery.clustering import find_candidates
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.local.naming.form import NameForm, is_copied
from consultflow.models.local.naming.groups import choose_groups
from consultflow.models.local.naming.proposing import written_names
from consultflow.models.local.naming.verifying import Verifier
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
        ("Longer journeys for home carers", False),
        ("When carers are delayed", False),
        ("Journeys would be slow, dear and dangerous", False),
        ("Closing the road is a bad idea", False),
        ("Closing the road is harmful to drivers", False),
        ("The diversion would delay Brenda every day", False),
        ("Carers like carers would be delayed", False),
        ("Signs would help with closing the road", False),
        ("The diversion would affect carers", False),
        ("Carers would be delayed by it", False),
        ("No carers can come then", False),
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
        ("What makes a good neighbour?", "", "The service is welcoming", False),
        ("How was the service?", "", "The service is welcoming", True),
    ],
)
def test_a_name_may_not_speak_of_a_proposal_or_service_that_is_not_there(question, answer, name, known):
    assert NameForm(question, dict.fromkeys(POINTS, answer)).knows_subject(name) is known


def test_a_name_is_copied_when_a_long_run_of_it_is_one_persons_alone():
    name = "The long way round takes an extra half hour"
    assert is_copied(name, POINTS)
    assert not is_copied(name, [*POINTS, name])
    assert not is_copied("The long way round is slow", POINTS)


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


def test_a_group_offers_its_sound_restatements_and_not_the_question(verifier, monkeypatch):
    def write(_, opening, prompts, __):
        if QUESTION in opening:
            return [QUESTION for _ in prompts]
        return ["librarians would lose their jobs" if "sack" in prompt else "job losses" for prompt in prompts]

    monkeypatch.setattr("consultflow.models.local.naming.proposing.write", write)
    assert written_names([["Job losses", "You will sack Pat"]], verifier) == ["Librarians would lose their jobs"]
