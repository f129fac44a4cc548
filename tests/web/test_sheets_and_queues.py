"""The browser's queues beside review sheets, later exports and changed themes."""

import csv

import pytest
from sqlalchemy import update

from consultflow.data.records import Review, now
from consultflow.data.store import reviews
from consultflow.data.store.tables import web
from consultflow.tasks.review_import import import_reviews
from consultflow.tasks.review_sheets import export_sheet
from tests.support.builders import add_mappings, ingest
from tests.support.web import ANSWERS, response_on, words

A, B = "Reviewer A", "Reviewer B"
PAGE = "/questions/q1/review"


@pytest.fixture
def export(tmp_path):
    def rows(team, **options):
        path = tmp_path / f"sheet-{len(list(tmp_path.iterdir()))}.csv"
        if not export_sheet(team.workspace, path, **options)[0]:
            return []
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))

    return rows


@pytest.fixture
def hand_in(tmp_path):
    def send(team, rows, themes):
        with (path := tmp_path / "back.csv").open("w") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | {"themes": themes} for row in rows)
        import_reviews(team.workspace, path)

    return send


def drain(member, phase, key="T01"):
    page, texts = member.take(phase), []
    while text := response_on(page):
        texts.append(text)
        page = member.save(page, key)
    return texts


def expire(team):
    with team.store.write() as connection:
        connection.execute(update(web.leases).values(expires_at=now()))


def test_a_blind_sheet_leaves_out_what_its_reviewer_has_met(team, export):
    team.queue("doubtful", 5)
    met = drain(team.join(A), "doubtful")
    texts = [row["response"] for row in export(team, phase="blind", size=8, reviewer="reviewer  a")]
    assert len(texts) == 3 and not set(texts) & set(met)


@pytest.mark.parametrize("how", ["saved", "skipped", "lapsed", "sheet", "imported", "meanwhile"])
def test_nobody_is_blind_to_a_copy_of_what_they_have_met(any_team, export, how):
    team, reviewer = any_team, any_team.join(A)
    ingest(team.workspace, q1=["One letter"] * 9)
    add_mappings(team.workspace, "q1", ["T01"] * 9)
    if how == "imported":
        reviews.add(team.store, [Review("q1", "R1", A, ("T01",), 1)])
    team.queue("blind", 2)
    team.queue("single", 1)
    if how == "meanwhile":
        assert response_on(reviewer.take("blind"))
    if how == "sheet":
        export(team, size=1, reviewer=A)
    elif how != "imported":
        page = reviewer.take("single")
        if how == "saved":
            reviewer.save(page, "T01")
        elif how != "meanwhile":
            reviewer.save(page, action="skip") if how == "skipped" else expire(team)
            assert drain(team.lead, "single")
            reviewer.post(f"{PAGE}/single/next", skipped=1)
    assert drain(reviewer, "blind") == []
    assert drain(team.join(B), "blind") == ["One letter"] * 2


def test_a_response_is_on_one_persons_sheet_or_in_the_browser_but_not_both(any_team, export):
    team = any_team
    team.queue("single", 8)
    open_now = response_on(team.lead.take("single"))
    first, second = ([row["response"] for row in export(team, size=n, reviewer=who)] for n, who in ((3, A), (5, B)))
    assert "8 waiting 0 of 8 done; 4 out on sheets" in words(team.lead.get(PAGE))
    browser = drain(team.lead, "single")
    assert browser[0] == open_now
    assert sorted(first + second + browser) == sorted(text for text, label in ANSWERS if label)


@pytest.mark.parametrize("lapsed", [True, False])
def test_a_sheet_that_never_comes_back_gives_up_its_rows(team, export, lapsed):
    export(team, phase="double", size=2)
    reviewer = team.join(A)
    assert reviewer.post(f"{PAGE}/double/release").status_code == 403
    assert drain(reviewer, "double") == []
    expire(team) if lapsed else team.lead.post(f"{PAGE}/double/release")
    assert len(drain(reviewer, "double")) == 2


def test_a_named_double_sheet_takes_one_seat_however_often_it_is_exported(any_team, export, hand_in):
    export(any_team, phase="double", size=2, reviewer=A)
    hand_in(any_team, export(any_team, phase="double", size=2, reviewer=A)[:1], "T01")
    assert drain(any_team.join(A), "double") == []
    assert len(drain(any_team.join(B), "double")) == 2
    assert drain(any_team.lead, "double") == []


def test_two_single_reviews_that_differ_are_settled(team, export, hand_in):
    rows = export(team, size=1, reviewer=B)
    expire(team)
    drain(team.join(A), "single")
    hand_in(team, rows, "T02")
    assert "1 waiting" in words(team.lead.get(PAGE))
    page = words(team.lead.take("settled"))
    assert f"{A} chose 1 Cheaper fares" in page and f"{B} chose 2 Late buses" in page
