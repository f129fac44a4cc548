"""Fitting the teacher's adapter and head, which is the first step of `benchmarks.mapping_weights`."""

import random
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from benchmarks.coded import CodedQuestion
from benchmarks.teacher_adapter import Verdict, lessons, train
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.local import head
from consultflow.models.local.entailment import entailment, pair_of, untuned_states
from consultflow.models.local.features import Matrix
from consultflow.models.local.head import Head
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.pair_cache import Pair
from consultflow.models.local.statements import READ_WHOLE
from consultflow.settings.embedding import EmbeddingSettings
from consultflow.settings.local import LocalSettings

_NEAREST = 4
_LAYER = 21
_STATE_SCALE, _COSINE_SCALE = 0.03, 5.0
"""How far each input escapes the regression's penalty. These and the layer did best on questions held out."""


class Case(NamedTuple):
    question: str
    pair: Pair
    cosine: float
    true: bool


def cases_of(question: CodedQuestion, cache: Path) -> Iterator[Case]:
    """Each short response with its nearest themes, since only those are ever put to the teacher."""
    texts = {i: text for i in question.labels if 0 < len(text := question.responses[i]) <= READ_WHOLE}
    embedder = Embedder(EmbeddingSettings(), cache)
    verifier = Verifier(question.text, dict.fromkeys(texts.values(), ""), embedder, LocalSettings(), cache)
    cosines = verifier.embed([*texts.values()]) @ verifier.embed([theme.name for theme in question.themes]).T
    for (i, text), row in zip(texts.items(), cosines, strict=True):
        for column in np.argsort(-row)[:_NEAREST]:
            theme = question.themes[column]
            if theme.key not in question.undecided[i]:
                pair = pair_of(question.text, text, theme.name)
                yield Case(question.name, pair, row[column], theme.key in question.labels[i])


def balanced(cases: Sequence[Case]) -> list[Verdict]:
    """Every true pair, and as many false ones. The rest would take time and teach little."""
    true, false = ([(case.pair, case.true) for case in cases if case.true == wanted] for wanted in (True, False))
    return [*true, *random.Random(0).sample(false, min(len(true), len(false)))]


def refit_teacher(taught: Sequence[CodedQuestion], others: Sequence[CodedQuestion], cache: Path) -> None:
    """Fit a head, fine-tune it along with an adapter, and set its scale on the `others`."""
    cases = [case for question in taught for case in cases_of(question, cache)]
    tuned = train(_first_head(cases, cache), lessons(balanced(cases)), head.ADAPTER.folder)
    _save(tuned)
    _save(_calibrated(tuned, [case for question in others for case in cases_of(question, cache)], cache))


def _first_head(cases: Sequence[Case], cache: Path) -> Head:
    """Fine-tuning starts from this, so that none of its time goes on learning what the model already knows."""
    model = LocalSettings().teacher
    states = untuned_states(model, _LAYER, [case.pair for case in cases], cache)
    middle, scales = states.mean(axis=0), _STATE_SCALE / states.std(axis=0)
    scaled, offset, cosine_weight = _regress((states - middle) * scales, cases)
    weights = scaled * scales
    return Head(model, _LAYER, weights.tolist(), offset - weights @ middle, cosine_weight)


def _calibrated(tuned: Head, cases: Sequence[Case], cache: Path) -> Head:
    """Half of what it was taught is true, and far fewer of the pairs that it will judge are."""
    odds = entailment(tuned.model, [case.pair for case in cases], cache)
    precision = average_precision_score([case.true for case in cases], odds)
    print(f"teacher: average precision {precision:.3f} on {len(cases)} pairs that it was not taught")
    (slope,), offset, cosine_weight = _regress(odds[:, None], cases)
    weights = (slope * np.array(tuned.weights)).tolist()
    return replace(tuned, weights=weights, offset=slope * tuned.offset + offset, cosine_weight=cosine_weight)


def _regress(inputs: Matrix, cases: Sequence[Case]) -> tuple[Matrix, float, float]:
    """A logistic regression's weights for the inputs, its offset and its weight for the cosine."""
    cosines = _COSINE_SCALE * (np.array([case.cosine for case in cases]) - head.USUAL_COSINE)
    fitted = LogisticRegression(max_iter=500).fit(np.column_stack([inputs, cosines]), [case.true for case in cases])
    return fitted.coef_[0, :-1], fitted.intercept_[0], _COSINE_SCALE * fitted.coef_[0, -1]


def _save(fitted: Head) -> None:
    lines = [
        "# Written by `python -m benchmarks.mapping_weights`. docs/local-engine.md gives the data.",
        f'model = "{fitted.model}"',
        f"layer = {fitted.layer}",
        f"offset = {fitted.offset:.3f}",
        f"cosine_weight = {fitted.cosine_weight:.2f}",
        *textwrap.wrap(f"weights = {np.round(fitted.weights, 4).tolist()}", 120, break_on_hyphens=False),
    ]
    head.FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")
    head.head.cache_clear()
