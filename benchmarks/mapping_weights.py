"""Fit all of the local engine's numbers on coded questions, and write the teacher's adapter and head, and the weights.

    python -m benchmarks.mapping_weights FOLDER... --cache DIR

Use tuning questions only. Every second question teaches the teacher, and the others fit the mapper's weights, which
would otherwise trust it too far. A folder with one question is cut in two. Each folder counts equally in the weights.
For each it also prints the F1 of weights fitted on the other folders alone. The models' work is kept in DIR, so a run
that is stopped after the teacher is trained resumes with --keep-teacher.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.coded import QUESTION, CodedQuestion, read_questions, response_scores
from benchmarks.teacher_head import refit_teacher
from consultflow.data.records import Passage, Question
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.engine import MappingInputs
from consultflow.models.local import weights
from consultflow.models.local.decision import choose
from consultflow.models.local.features import Matrix
from consultflow.models.local.scoring import Scorer
from consultflow.models.local.statements import sample_passages, sample_statements, statements_of
from consultflow.models.local.weights import Regression, Scale
from consultflow.settings.embedding import EmbeddingSettings
from consultflow.settings.local import LocalSettings

_PENALTY = 2e-4
_FOR_HEAD, _FOR_SCALE, _FOR_WEIGHTS = 1200, 120, 1000
"""The most responses that a folder gives to each."""


@dataclass(frozen=True)
class Observations:
    """One step's signals by response and theme, for the responses that are read as one statement."""

    question: CodedQuestion
    ids: list[str]
    signals: Matrix

    def marked(self, labels: dict[str, frozenset[str]]) -> Matrix:
        return np.array([[theme.key in labels[i] for theme in self.question.themes] for i in self.ids], float)

    def scores(self, fitted: Regression) -> list[float]:
        chances = expit(fitted.scale.log_odds(self.signals @ fitted.weights))
        mapped = {
            i: frozenset(self.question.themes[n].key for n in choose(row)[0])
            for i, row in zip(self.ids, chances, strict=True)
        }
        return list(response_scores(self.question, mapped, self.ids).values())


def observe(question: CodedQuestion, cache: Path, step: str) -> Observations:
    teacher = step != "likeness"
    if step == "without_codebook":
        question = with_gaps(question)
    passages = {i: Passage.of(text) for i, text in question.responses.items() if text.strip()}
    inputs = MappingInputs(Question(QUESTION, question.text), question.themes, list(passages.values()))
    # The likeness step needs the second embedder, which a budget of 0 would turn off.
    settings = LocalSettings() if teacher else LocalSettings(teacher_budget=1)
    sample = sample_statements(sample_passages(inputs.corpus, cache, 0), 0)
    scorer = Scorer(inputs, sample, Embedder(EmbeddingSettings(), cache), settings, cache, 0)
    short = {i: found[0] for i, p in passages.items() if i in question.labels and len(found := statements_of(p)) == 1}
    placed = scorer.space.place(list(short.values()))
    return Observations(question, list(short), (scorer if teacher else scorer.likeness).signals(placed))


def with_gaps(question: CodedQuestion) -> CodedQuestion:
    """The question without every third theme, as discovery might leave it."""
    themes = tuple(replace(theme, origin="discovered") for n, theme in enumerate(question.themes, 1) if n % 3)
    kept = {theme.key for theme in themes}
    return replace(question, themes=themes, labels={i: keys & kept for i, keys in question.labels.items()})


def fit(folders: Sequence[Sequence[Observations]]) -> Regression:
    """Logistic regression, with a rivalry between each response's themes."""
    cases = [
        (seen.signals, seen.marked(dict(seen.question.labels)), decided / len(decided) / len(folder) / len(folders))
        for folder in folders
        for seen in folder
        for decided in [1 - seen.marked(dict(seen.question.undecided))]
    ]

    def loss(values: Matrix) -> float:
        total = _PENALTY * float(values @ values)
        for signals, labels, counts in cases:
            odds = Scale(*values[-2:]).log_odds(signals @ values[:-2])
            total += float(((np.logaddexp(0, odds) - labels * odds) * counts).sum())
        return total

    size = cases[0][0].shape[-1]
    bounds = [(None, None)] * size + [(0, 0.9), (None, None)]
    values = minimize(loss, np.r_[np.ones(size), 0.5, 0], bounds=bounds).x.round(2).tolist()
    return Regression(values[:-2], Scale(*values[-2:]))


def refit(step: str, sets: dict[str, list[CodedQuestion]], look: Callable[[CodedQuestion], Observations]) -> None:
    """Fit one step and save it, so that the next builds on it."""
    seen = {name: list(map(look, questions)) for name, questions in sets.items()}
    everything = fit(list(seen.values()))
    for name, own in seen.items():
        others = [folder for other, folder in seen.items() if other != name]
        fits = {"fitted on all": everything, **({"fitted on the others": fit(others)} if others else {})}
        figures = (f"{fmean(f for o in own for f in o.scores(fitted)):.3f} {how}" for how, fitted in fits.items())
        print(f"{step}, {name}: F1 {', '.join(figures)}", flush=True)
    tables = [
        f"[{name}]\nweights = {fitted.weights}\n"
        f"scale = {{ rivalry = {fitted.scale.rivalry}, offset = {fitted.scale.offset} }}\n"
        for name, fitted in (vars(weights.fitted()) | {step: everything}).items()
    ]
    heading = "# Written by `python -m benchmarks.mapping_weights`. docs/local-engine.md gives the data and options.\n"
    Path(str(weights.FILE)).write_text("\n".join([heading, *tables]), encoding="utf-8")
    weights.fitted.cache_clear()


def part(question: CodedQuestion, start: int, end: int) -> CodedQuestion:
    ids = list(question.labels)[start:end]
    return replace(
        question, responses={i: question.responses[i] for i in ids}, labels={i: question.labels[i] for i in ids}
    )


def divide(questions: Sequence[CodedQuestion]) -> tuple[list[CodedQuestion], list[CodedQuestion]]:
    """Those for the head, which gains most from variety, and those for the weights, which need whole questions."""
    if len(questions) == 1:
        return [part(questions[0], 0, _FOR_HEAD // 4)], [part(questions[0], -_FOR_WEIGHTS // 2, sys.maxsize)]
    first, second = questions[::2], questions[1::2]
    sizes = accumulate(len(question.labels) for question in second)
    whole = [question for question, size in zip(second, sizes, strict=True) if size <= _FOR_WEIGHTS]
    return [part(q, 0, _FOR_HEAD // len(first)) for q in first], whole or [part(second[0], 0, _FOR_WEIGHTS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="where to keep the models' work")
    parser.add_argument("--keep-teacher", action="store_true", help="refit the mapper's weights alone")
    given = parser.parse_args()
    sets = {folder.name: divide(read_questions(folder)) for folder in given.folders}
    if not given.keep_teacher:
        taught = [question for own, _ in sets.values() for question in own]
        others = [part(q, 0, _FOR_SCALE // len(own)) for _, own in sets.values() for q in own]
        refit_teacher(taught, others, given.cache)
    for step in vars(weights.fitted()):
        refit(step, {name: own for name, (_, own) in sets.items()}, partial(observe, cache=given.cache, step=step))


if __name__ == "__main__":
    main()
