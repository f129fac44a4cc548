import shutil
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from consultflow.data.records import NO_REASON, OTHER, Passage, Question, Theme
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.engine import Example, MappingInputs
from consultflow.models.local.mapper import LocalMapper
from consultflow.models.local.naming.descriptions import describe
from consultflow.settings.embedding import EmbeddingSettings
from consultflow.settings.local import LocalSettings
from tests.support.coded_library import ANSWERS, QUESTION, SMALL_TEACHER, THEMES

TAUGHT = LocalSettings(teacher=SMALL_TEACHER)
CORPUS = sorted(map(Passage.of, ANSWERS), key=lambda passage: passage.key)
BRIEF = MappingInputs(Question("q1", QUESTION), tuple(Theme(key, name) for key, name in THEMES.items()), CORPUS)
REVIEWS = [Example(passage, tuple(sorted(ANSWERS[passage.text]))) for passage in CORPUS]


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    return Embedder(EmbeddingSettings(), tmp_path_factory.mktemp("embeddings"))


@pytest.fixture
def make(embedder, tmp_path):
    def make(folder=tmp_path, settings=None, **changes):
        return LocalMapper(replace(BRIEF, **changes), embedder, settings or LocalSettings(teacher_budget=0), folder, 0)

    return make


@pytest.fixture(scope="module")
def taught_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("taught")


def answers(mapper, passages=CORPUS):
    saved = []
    mapper.map(passages, saved.extend)
    assert [mapping.key for mapping in saved] == [passage.key for passage in passages]
    return saved


def scores(mapper):
    pairs = [(set(m.themes), ANSWERS[p.text]) for p, m in zip(CORPUS, answers(mapper), strict=True)]
    return [2 * len(given & truth) / (len(given) + len(truth)) for given, truth in pairs]


def holders(key, count):
    return tuple(Passage.of(text) for text in ANSWERS if ANSWERS[text] == {key})[:count]


def test_quality_without_the_teacher(make):
    assert fmean(scores(make())) >= 0.65


def test_the_teacher_improves_quality_and_tells_opposite_claims_apart(make, taught_folder):
    taught = make(taught_folder, TAUGHT)
    assert fmean(scores(taught)) >= max(0.82, fmean(scores(make())) + 0.05)
    for key in ("SAVES", "COSTS"):
        assert sum(mapping.themes == (key,) for mapping in answers(taught, holders(key, 5))) >= 3


def test_the_teachers_work_is_kept_without_any_text(make, taught_folder, monkeypatch):
    before = answers(make(taught_folder, TAUGHT))
    monkeypatch.delattr("consultflow.models.local.entailment._load")
    assert answers(make(taught_folder, TAUGHT)) == before
    assert len(answers(make(taught_folder, TAUGHT, examples=REVIEWS[:5]))) == len(CORPUS)
    assert not any(b"librarians" in path.read_bytes() for path in taught_folder.iterdir())


def test_other_no_reason_and_several_themes_are_real_answers(make, taught_folder):
    mapper = make(taught_folder, TAUGHT)
    assert {mapping.themes for mapping in answers(mapper, holders(NO_REASON, 3))} == {(NO_REASON,)}
    unthemed = answers(mapper, holders(OTHER, 3))
    assert sum(mapping.themes == (OTHER,) for mapping in unthemed) >= 2
    assert all(mapping.confidence < 0.3 for mapping in unthemed if mapping.themes != (OTHER,))
    double = Passage.of("The librarians would lose their jobs. I would also feel unsafe with no staff there.")
    assert answers(mapper, [double])[0].themes == ("SAFE", "JOBS")


def test_without_a_codebook_nothing_is_guessed(make, taught_folder):
    mapper = make(taught_folder, TAUGHT, **discovered())
    assert {mapping.themes for mapping in answers(mapper, holders(OTHER, 3))} == {(OTHER,)}


def test_the_default_teachers_word_alone_does_not_give_an_unlike_answer_a_discovered_theme(make, monkeypatch):
    (stray,), true = holders(OTHER, 1), [text for text, keys in ANSWERS.items() if "JOBS" in keys]

    def scripted(_, pairs, __):
        return np.array([2.5 if n == THEMES["JOBS"] and t.endswith((stray.text, *true)) else -6 for t, n in pairs])

    monkeypatch.setattr("consultflow.models.local.teacher.entailment", scripted)
    caught = members(make(settings=LocalSettings(second_embedder=""), **discovered()), "JOBS")
    assert len(caught) >= 5
    assert caught <= set(true)


def test_confidence_is_lower_for_wrong_answers(make):
    pairs = list(zip(scores(make()), (mapping.confidence for mapping in answers(make())), strict=True))
    assert fmean(c for score, c in pairs if score == 0) < fmean(c for score, c in pairs if score == 1) - 0.05


def test_a_point_at_the_end_of_a_long_letter_is_found(make):
    padding = " ".join(f"Paragraph {n} describes our walk along the river." for n in range(60))
    letter = Passage.of(f"{padding} Finally, library staff would lose their jobs.")
    assert answers(make(), [letter])[0].themes == ("JOBS", OTHER)


def test_a_letter_that_dwells_on_one_point_is_not_given_every_theme_it_brushes(make):
    letters = [Passage.of(" ".join(p.text for p in holders(key, 12))) for key in THEMES]
    given = [set(mapping.themes) - {OTHER} for mapping in answers(make(), letters)]
    assert all(key in themes for key, themes in zip(THEMES, given, strict=True))
    assert max(map(len, given)) <= 2


@pytest.mark.parametrize("origin", ["given", "discovered"])
def test_answers_do_not_depend_on_batch_shard_or_folder(make, tmp_path, origin):
    changes = {
        "examples": REVIEWS[:6],
        "themes": tuple(replace(theme, origin=origin) for theme in BRIEF.themes),
        "illustrations": {key: holders(key, 3) for key in THEMES},
    }
    whole, shard = answers(make(**changes)), make(tmp_path / "elsewhere", **changes)
    assert [answers(shard, [passage])[0] for passage in reversed(CORPUS)] == whole[::-1]


def test_a_review_changes_other_answers_but_never_its_own(make):
    reviews = REVIEWS[:12]
    honest = answers(make(examples=reviews))
    for row in (0, 7):
        false = replace(reviews[row], themes=tuple(THEMES.keys() - set(reviews[row].themes)))
        misled = answers(make(examples=[*reviews[:row], false, *reviews[row + 1 :]]))
        assert misled[row] == honest[row]
        assert misled != honest


def test_reviews_teach_themes_whose_names_say_nothing(make):
    themes = tuple(Theme(key, f"Code {n}") for n, key in enumerate(THEMES))
    assert fmean(scores(make(themes=themes, examples=REVIEWS))) > fmean(scores(make(themes=themes))) + 0.25


def test_a_theme_that_reviewers_never_saw_is_not_unlearnt(make):
    without = [replace(review, themes=tuple(set(review.themes) - {"JOBS"})) for review in REVIEWS]

    def count(examples):
        return sum("JOBS" in mapping.themes for mapping in answers(make(examples=examples), holders("JOBS", 6)))

    assert count([replace(review, unseen=("JOBS",)) for review in without]) > count(without)


def test_reviews_teach_what_the_closed_answer_implies(make):
    texts = [f"Because of the money, {n} times over." for n in range(12)]
    sides = {"Agree": "SAVES", "Disagree": "COSTS"}
    reviews = [Example(Passage.of(text, side), (key,)) for text in texts for side, key in sides.items()]
    asked = [Passage.of("Because of the money.", side) for side in sides]
    mapper = make(corpus=[*CORPUS, *asked, *(review.passage for review in reviews)], examples=reviews)
    assert [(m.themes, m.position) for m in answers(mapper, asked)] == [(("SAVES",), "agree"), (("COSTS",), "disagree")]


def discovered(**names):
    """The themes as discovery leaves them, with generated descriptions and examples, and then some renamed."""
    themes = tuple(
        Theme(key, names.get(key, name), describe(name, [], [], written=True), "discovered")
        for key, name in THEMES.items()
    )
    return {"themes": themes, "illustrations": {key: holders(key, 5) for key in THEMES}}


def members(mapper, key):
    return {passage.text for passage, mapping in zip(CORPUS, answers(mapper), strict=True) if key in mapping.themes}


@pytest.mark.parametrize("budget", [0, 1200])
def test_an_unrelated_wording_empties_a_theme(make, taught_folder, budget):
    settings = LocalSettings(teacher=SMALL_TEACHER, teacher_budget=budget)
    before = members(make(taught_folder, settings, **discovered()), "JOBS")
    assert len(before) >= 4
    assert sum("JOBS" not in ANSWERS[text] for text in before) <= 1
    assert not members(make(taught_folder, settings, **discovered(JOBS="The river should be dredged")), "JOBS")


def test_a_theme_reworded_to_another_point_catches_that_point(make):
    reworded = make(**discovered(JOBS="The roof lets in the rain"))
    assert members(reworded, "JOBS") == {"The roof leaks over the local history shelves whenever it rains."}


def test_a_theme_is_scored_alike_however_it_arose(make):
    def scored(origin):
        themes = tuple(replace(theme, origin=origin) for theme in BRIEF.themes)
        return [reading.scores.tolist() for reading in make(themes=themes).scorer.read(CORPUS)]

    assert scored("given") == scored("discovered") == scored("added")


@pytest.mark.parametrize("count", [5, 10])
@pytest.mark.parametrize("queue", ["random", "doubtful first"])
def test_a_handful_of_true_reviews_does_no_harm(make, taught_folder, queue, count):
    plain = make(taught_folder, TAUGHT)
    doubt = [mapping.confidence * (queue != "random") for mapping in answers(plain)]
    order = sorted(range(len(CORPUS)), key=doubt.__getitem__)
    before, after = (
        scores(plain),
        scores(make(taught_folder, TAUGHT, examples=[REVIEWS[n] for n in order[:count]])),
    )
    # One response in this small set is worth 0.025.
    assert fmean(after[n] for n in order[count:]) >= fmean(before[n] for n in order[count:]) - 0.03


def test_reviews_that_say_none_of_the_above_leave_other_responses_their_themes(make):
    strays = [
        Passage.of(f"The {thing} needs mending.")
        for thing in ["gate", "fence", "clock", "bridge", "kerb", "lamp", "sign", "bench"]
    ]
    corpus = [*CORPUS, *strays]
    before, after = (
        sum(mapping.themes == (OTHER,) for mapping in answers(make(corpus=corpus, examples=examples)))
        for examples in ([], [Example(stray, (OTHER,)) for stray in strays])
    )
    assert after <= before + 3


@pytest.mark.parametrize("size", [1, 2, 3, 9])
def test_a_handful_of_answers_is_mapped(make, size):
    plain = Passage.of("I will not back anything that cuts library jobs.")
    corpus = [plain, *[*holders("TECH", 6), *holders("HOURS", 2)][: size - 1]]
    assert answers(make(corpus=corpus), corpus)[0].themes == ("JOBS",)


@pytest.mark.parametrize("text", ["👍", "x" * 3000, "図書館", "a\x00b", "1"])
def test_odd_text_and_a_single_theme_get_an_answer(make, text):
    corpus = [Passage.of(text)]
    (mapping,) = answers(make(corpus=corpus, themes=BRIEF.themes[:1]), corpus)
    assert mapping.themes in {(OTHER,), ("HOURS",)}
    assert 0 <= mapping.confidence <= 1


def test_a_few_new_responses_change_neither_the_fingerprint_nor_the_answers(make):
    first = make(corpus=CORPUS[:-3])
    before = answers(first)
    assert make().fingerprint == first.fingerprint
    assert answers(make()) == before


def test_the_fingerprint_changes_with_anything_that_shapes_answers(make, tmp_path):
    make().prepare()
    variants = [
        make(),
        make(corpus=CORPUS[1:]),
        make(corpus=[*CORPUS, *(Passage.of(f"Late answer {n}") for n in range(30))]),
        make(themes=(replace(BRIEF.themes[0], description="Evenings"), *BRIEF.themes[1:])),
        make(examples=REVIEWS[:1]),
        make(illustrations={"JOBS": holders("JOBS", 1)}),
        make(settings=TAUGHT),
    ]
    assert len({mapper.fingerprint for mapper in variants}) == len(variants)
    shutil.rmtree(tmp_path)
    assert make().fingerprint == variants[0].fingerprint
