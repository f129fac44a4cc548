import csv
import sqlite3
from contextlib import closing

import pytest

from benchmarks.__main__ import main
from benchmarks.coded import CodedQuestion, response_scores, themes_found
from benchmarks.mapping import as_letters
from tests.support.coded_library import ANSWERS, QUESTION, THEMES


def labels(**keys):
    return {i: frozenset(text.split()) for i, text in keys.items()}


def test_f1_ignores_undecided_and_reserved_keys_and_drops_empty_rows():
    question = CodedQuestion("q", "?", {}, (), labels(a="X Y", b="", c="", d="X"), labels(a="", b="X", c="", d=""))
    assert response_scores(question, labels(a="X OTHER", b="X", c="Y")) == {"a": 2 / 3, "c": 0, "d": 0}


def test_one_generated_theme_cannot_find_two():
    question = CodedQuestion("q", "?", {}, (), labels(a="X", b="X", c="Y"), labels(a="", b="", c=""))
    assert themes_found(question, labels(a="G", b="G", c="G")) == [True, False]
    assert themes_found(question, labels(a="G", b="G", c="H")) == [True, True]


@pytest.mark.parametrize("focused", [False, True])
def test_letters_use_each_response_once_and_have_the_themes_of_their_parts(focused):
    themes = {f"{n}": frozenset([f"T{n % 7}"]) for n in range(100)}
    question = CodedQuestion("q", "?", {i: i for i in themes}, (), themes, dict.fromkeys(themes, frozenset()))
    letters = as_letters(question, 0, focused=focused)
    parts = {letter: text.split() for letter, text in letters.responses.items()}
    assert sorted(i for ids in parts.values() for i in ids) == sorted(themes)
    assert letters.labels == {letter: {key for i in ids for key in themes[i]} for letter, ids in parts.items()}
    assert (sum(map(len, letters.labels.values())) < 50) == focused


def test_the_command_prints_the_pipeline_beside_the_baselines_and_logs_them(tmp_path, capsys):
    files = {
        "responses.csv": [("id", QUESTION), *enumerate(ANSWERS)],
        "themes.csv": [("key", "name", "description"), *((key, name, "") for key, name in THEMES.items())],
        "labels.csv": [("id", "themes"), *enumerate(";".join(keys) for keys in ANSWERS.values())],
    }
    for name, rows in files.items():
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    main([str(tmp_path), "--part", "mapping", "--reviews", "10", "--output", str(tmp_path / "results")])
    printed = dict(line.split() for line in capsys.readouterr().out.splitlines() if "mapping." in line)
    assert float(printed["mapping.consultflow.f1"]) > float(printed["mapping.commonest_theme.f1"]) + 0.3
    assert {"mapping.reviewed.consultflow.f1", "mapping.reviewed.kernel_ridge.f1"} <= printed.keys()
    with closing(sqlite3.connect(tmp_path / "results" / "mlflow.db")) as database:
        logged = {key: f"{value:.3f}" for key, value in database.execute("SELECT key, value FROM metrics")}
    assert logged == printed


def test_a_folder_without_coded_questions_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path)])
    assert "labels.csv" in capsys.readouterr().err
