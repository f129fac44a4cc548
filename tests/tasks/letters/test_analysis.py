"""Letters from routing to the outputs, with the scripted endpoint as the engine."""

import json
from dataclasses import replace

import polars as pl
import pytest

from consultflow.data.letters import Sender
from consultflow.data.records import Theme
from consultflow.data.store.letters import coded, senders
from consultflow.errors import EndpointError, IncompleteError, InputError
from consultflow.tasks.ingest.corpus import load_corpus
from consultflow.tasks.ingest.erasure import erase_respondent
from consultflow.tasks.letters.corrections import correct_passage
from consultflow.tasks.letters.routing import route_letters
from consultflow.tasks.llm.batch.requests import export_requests
from consultflow.tasks.llm.batch.results import import_results
from consultflow.tasks.llm.estimate import estimate
from consultflow.tasks.mapping.current import mapped_status
from consultflow.tasks.mapping.plan import map_question, mappable
from consultflow.tasks.report.freshness import out_of_date
from consultflow.tasks.report.outputs import publish, write_analyst_workbook, write_outputs
from tests.support.builders import add_themes
from tests.support.documents import csv_rows, sheets, visible_text
from tests.support.endpoint import error
from tests.support.letters import store_letter
from tests.support.llm import THEMES, changed, holding, prepared, texts
from tests.support.operations import files_holding

FEES = "The fees would close our lifeboat station within a year."
BUSES = "Buses stop too early for the crews of the evening tide."


@pytest.fixture
def survey(tmp_path, endpoint):
    """R1, R4, R7... raised fees, and R3, R6, R9... buses."""
    workspace = prepared(tmp_path / "w", endpoint.settings(), texts(30), q2=texts(30), may_quote=[True] * 30)
    for question_id in ("q1", "q2"):
        map_question(workspace, question_id)
    endpoint.reset()
    return workspace


def final(workspace, question_id="q1"):
    return coded.load(workspace.store, question_id)["final"].to_list()


def everything(workspace):
    write_outputs(workspace), write_analyst_workbook(workspace), publish(workspace)
    return [visible_text((workspace.output / n).read_text("utf-8")) for n in ("report.html", "publication/report.html")]


def test_letters_are_counted_beside_the_survey_and_each_respondent_once(survey):
    _, answers, counts = write_outputs(survey)
    before = answers.read_bytes(), pl.read_csv(counts)
    store_letter(survey, "R1", q1=[FEES, f"Again: {FEES}"])
    store_letter(survey, "R2", q1=[FEES, BUSES])
    store_letter(survey, "post", q1=[f"={FEES}"], general=["We were founded long ago."])
    assert "letters" in out_of_date(survey)["report.html"]
    map_question(survey, "q1")
    write_outputs(survey)
    beside = "letter_respondents", "all_respondents"
    assert (answers.read_bytes(), pl.read_csv(counts).drop(beside).rows()) == (before[0], before[1].drop(beside).rows())
    assert pl.read_csv(counts).select("key", *beside).rows()[:3] == [("FEES", 3, 12), ("PARK", 0, 10), ("BUS", 1, 11)]
    rows = [list(row.values())[:6] for row in csv_rows(survey.output / "letter-mappings.csv")]
    assert rows[-2:] == [
        ["post", "post.pdf", "1", "q1", "FEES", f"'={FEES}"],
        ["post", "post.pdf", "1", "general", "", "We were founded long ago."],
    ]


def test_only_the_passages_are_sent_masked_and_as_estimated(survey, endpoint):
    store_letter(survey, "post", q1=[f"{FEES} Write to clerk@example.org.", BUSES])
    assert [(found.question_id, found.passages) for found in estimate(survey)] == [("q1", 2), ("q2", 0)]
    map_question(survey, "q1")
    sent = sorted(text for call in endpoint.calls for text in call.texts)
    assert (sent[0], "example.org" in sent[1], len(sent)) == (BUSES, False, 2)


def test_the_spending_cap_stops_letters_too(survey, endpoint):
    store_letter(survey, "post", q1=[FEES])
    with pytest.raises(EndpointError, match="cap"):
        map_question(changed(survey, max_total_tokens=1), "q1")
    assert endpoint.calls == []


def test_passages_go_through_batch_files(survey, endpoint, tmp_path):
    store_letter(survey, "post", q1=[FEES], general=[BUSES])
    add_themes(survey, "general", THEMES, origin="given")
    (requests,) = export_requests(survey).files
    (results := tmp_path / "results.jsonl").write_text(endpoint.results(requests.read_text("utf-8")), "utf-8")
    import_results(survey, [results])
    assert (final(survey), final(survey, "general")) == ([["FEES"]], [["BUS"]])


def test_a_passage_that_fails_is_reported_and_tried_again(survey, endpoint):
    store_letter(survey, "post", q1=[FEES, BUSES])
    endpoint.script(error(400, code="content_filter"), when=holding("lifeboat"))
    with pytest.raises(IncompleteError, match="in a letter"):
        mapped_status(survey, "q1", map_question(survey, "q1").run.id)
    assert "1 passage of a letter is not mapped" in everything(survey)[0]
    endpoint.heal()
    assert [passage.text for passage in map_question(survey, "q1").pending] == [FEES]


def test_general_comments_are_mapped_only_once_they_have_themes(survey):
    store_letter(survey, "post", general=[FEES])
    assert mappable(survey.store, ["q1", "general"]) == ["q1"]
    add_themes(survey, "general", THEMES, origin="given")
    map_question(survey, "general")
    assert "General comments What letters said" in (report := everything(survey)[0])
    assert (FEES in report, mappable(survey.store, ["general"])) == (True, ["general"])


def test_a_long_letter_has_two_voices_in_discovery_and_is_mapped_whole(survey):
    store_letter(survey, "post", q1=[f"{FEES} This is point {n}." for n in range(200)])
    corpus = load_corpus(survey, "q1")
    assert sum(ids == ["post"] for ids in corpus.authors.values()) == 2
    assert (len(corpus.passages), len(map_question(survey, "q1").pending)) == (32, 200)


def test_a_signature_neither_makes_a_theme_nor_counts_under_one(survey):
    store_letter(survey, "post", general=["Yours faithfully,\nThe Honorary Secretary of the Lifeboat Guild", FEES])
    assert [passage.text for passage in load_corpus(survey, "general").passages.values()] == [FEES]
    add_themes(survey, "general", THEMES, origin="given")
    assert [passage.text for passage in map_question(survey, "general").pending] == [FEES]
    assert final(survey, "general") == [["NO_REASON"], ["FEES"]]


def test_a_correction_survives_new_routing_new_themes_and_a_new_mapping(survey, monkeypatch):
    letter = store_letter(survey, "post", q1=[FEES], heading="What do you think of q1?")
    correct_passage(survey, letter, 1, {"q2": ["PARK", "BUS"]})
    monkeypatch.setattr("consultflow.tasks.letters.routing.routed_for", lambda store: "the questions have changed")
    assert route_letters(survey) == 1
    merged = Theme("TRAVEL", "Getting there", origin="merged", sources=("PARK", "BUS"))
    add_themes(survey, "q2", [replace(THEMES[0], description="Reworded"), merged])
    map_question(survey, "q2")
    found = coded.load(survey.store, "q2").select("themes", "final", "routed_by").rows()
    assert (final(survey), found) == ([], [(["FEES"], ["TRAVEL"], "lead")])


@pytest.mark.parametrize("chosen", [{"q9": []}, {"q1": ["GONE"]}, {"q1": ["FEES", "OTHER"]}])
def test_a_correction_that_makes_no_sense_changes_nothing(survey, chosen):
    letter = store_letter(survey, "post", q2=[FEES])
    with pytest.raises(InputError):
        correct_passage(survey, letter, 1, chosen)
    assert coded.load(survey.store, "q2")["routed_by"].to_list() == ["heading"]


def test_the_publication_names_and_quotes_only_those_who_agreed(survey):
    consent = {"Agreed": True, "Refused": False, "Silent": None}
    for name, agreed in consent.items():
        for n in range(4):
            store_letter(survey, f"{name}{n}", q1=[f"The fees would ruin the {name.lower()} boatyard in year {n}."])
        senders.save_register(
            survey.store, {f"{name}{n}": Sender(f"{name} Ltd", "Firm", agreed, agreed) for n in range(4)}
        )
    copied = Theme("FEES", "The fees would ruin the refused boatyard", origin="discovered", wording_from="respondents")
    add_themes(survey, "q1", [copied, *THEMES[1:]], origin="discovered")
    map_question(survey, "q1")
    working, public = everything(survey)
    assert [name in working for name in ("Agreed Ltd", "Silent Ltd", "Refused Ltd", "refused boat")] == [1, 1, 0, 0]
    assert "Agreed Ltd" in public and "agreed boatyard" in public
    assert files_holding(survey.output / "publication", "Silent", "silent", "Refused", "refused", ".pdf") == []
    assert all("12 letters were read and 0 could not be read" in text for text in (working, public))
    books = [sheets(survey.output / name) for name in ("analysis.xlsx", "publication/tables.xlsx")]
    assert all("12 letters were read" in json.dumps(book["About"]) for book in books)
    assert {(row["organisation"], row["key"], row["in_letter"]) for row in books[0]["Organisations"]} == {
        (f"{name} Ltd", "FEES", "yes") for name in consent
    }


def test_erasure_takes_a_letter_out_of_the_themes_and_outputs(survey):
    store_letter(survey, "post", q1=[FEES], general=["Our zeppelin hangar has stood empty since the war."])
    store_letter(survey, "R3", q1=[BUSES])
    add_themes(survey, "general", [Theme("A", "Our zeppelin hangar has stood empty", origin="discovered")])
    map_question(survey, "q1"), map_question(survey, "general"), everything(survey)
    assert "output/letter-mappings.csv" in files_holding(survey.root, "lifeboat")
    assert erase_respondent(survey, "post").reworded == ["general A"]
    assert files_holding(survey.root, "lifeboat", "zeppelin", "post.pdf") == []
    assert [row["themes"] for row in csv_rows(survey.output / "letter-mappings.csv")] == ["BUS"]
