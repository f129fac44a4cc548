"""Fitting the teacher's head, which is the first step of `benchmarks.mapping_weights`."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.coded import CodedQuestion
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.local import head
from consultflow.models.local.entailment import pair_of, states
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


def refit_head(questions: Sequence[CodedQuestion], cache: Path) -> None:
    model = LocalSettings().teacher
    groups, pairs, cosines, truth = zip(*(case for q in questions for case in cases_of(q, cache)), strict=True)
    read = states(model, _LAYER, pairs, cache)
    middle, scales = read.mean(axis=0), _STATE_SCALE / read.std(axis=0)
    inputs = np.column_stack([(read - middle) * scales, _COSINE_SCALE * (np.array(cosines) - head.USUAL_COSINE)])
    regression = LogisticRegression(max_iter=500)
    if (folds := min(4, len(questions))) > 1:
        held_out = cross_val_predict(
            regression, inputs, truth, groups=groups, cv=GroupKFold(folds), method="predict_proba"
        )
        precision, by_cosine = (average_precision_score(truth, scores) for scores in (held_out[:, 1], cosines))
        print(f"head, {len(truth)} pairs: average precision {precision:.3f} held out, {by_cosine:.3f} by cosine alone")
    *scaled, cosine_weight = regression.fit(inputs, truth).coef_[0]
    weights = (scaled * scales).round(4)
    lines = [
        "# Written by `python -m benchmarks.mapping_weights`. docs/local-engine.md gives the data.",
        f'model = "{model}"',
        f"layer = {_LAYER}",
        f"offset = {regression.intercept_[0] - weights @ middle:.3f}",
        f"cosine_weight = {_COSINE_SCALE * cosine_weight:.2f}",
        *textwrap.wrap(f"weights = {weights.tolist()}", 120, break_on_hyphens=False),
    ]
    Path(str(head.FILE)).write_text("\n".join(lines) + "\n", encoding="utf-8")
    head.head.cache_clear()
