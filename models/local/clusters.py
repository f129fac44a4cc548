"""Scoring themes that discovery found. Such a theme is a cluster, and its name may be one member's sentence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from consultflow.data.records import Passage, Theme
from consultflow.models.embedding import Embedder
from consultflow.models.engine import Brief
from consultflow.models.leaning import attitude_axis, side_of
from consultflow.models.local.space import Matrix, unit_rows
from consultflow.models.local.statements import Statement, statements_of
from consultflow.models.space import fit_space

LEAST_SAMPLE = 30
"""Below this many statements, clusters say less than the themes' own words do."""

_MEMBER = 0.3
_SLOPE = 6.5
_BEHIND = 20.0
_CLASH = 0.2
_STEPS = 2


def is_cluster(theme: Theme, brief: Brief) -> bool:
    return theme.origin in ("discovered", "promoted", "merged") and bool(brief.illustrations.get(theme.key))


class Clusters:
    """Works in discovery's own space, since any other would undo the clusters that people have signed off."""

    def __init__(self, brief: Brief, themes: Sequence[Theme], sample: Sequence[Statement], embedder: Embedder) -> None:
        self._embedder = embedder
        points = [(point, statement.context) for statement in sample for point in statement.points]
        space = fit_space(brief.question.text, [point for point, _ in points], embedder)
        precise: dict[str, Any] = {"shared": space.shared.astype(np.float64), "axes": space.axes.astype(np.float64)}
        self._space = replace(space, **precise)
        self._attitude = attitude_axis(embedder)

        shown = [self._closest(theme, brief.illustrations[theme.key]) for theme in themes]
        seeds = unit_rows(np.array([vectors.mean(axis=0) for vectors, _ in shown]))
        self._leanings = np.array([leanings.mean(axis=0) for _, leanings in shown])
        # Ten examples place a large cluster only roughly. They keep half the say, lest a small one be dragged off.
        self._centres = seeds
        placed = self._place(points)
        for _ in range(_STEPS):
            closeness = self._closeness(*placed)
            members = (closeness == closeness.max(axis=1, keepdims=True)) & (closeness > _MEMBER)
            self._centres = unit_rows(seeds + unit_rows(members.T @ placed[0]))

    def log_odds(self, statements: Sequence[Statement]) -> Matrix:
        """Each point belongs to its closest cluster, if it is close enough, and a statement has those of its points."""
        closeness = self._closeness(*self._place([(point, s.context) for s in statements for point in s.points]))
        best = closeness.max(axis=1, keepdims=True)
        odds = _SLOPE * (best - _MEMBER) - _BEHIND * (best - closeness)
        return np.maximum.reduceat(odds, np.cumsum([0, *(len(s.points) for s in statements[:-1])])) - 1

    def _place(self, points: Sequence[tuple[str, str]]) -> tuple[Matrix, Matrix]:
        """Each point's vector, and how it leans by its wording and by its closed answer."""
        texts = [text for text, _ in points]
        axis, middle = self._attitude
        attitudes = (self._embedder.embed(texts).astype(np.float64) @ axis - middle).clip(-1, 1)
        sides = [side_of(context) for _, context in points]
        return self._space.place(texts).astype(np.float64), np.column_stack([attitudes, sides])

    def _closeness(self, vectors: Matrix, leanings: Matrix) -> Matrix:
        """Opposite views on one subject have close vectors, so leaning the other way counts against a cluster."""
        clash = np.maximum(-leanings[:, None, :] * self._leanings, 0).sum(axis=-1)
        return np.asarray(vectors @ self._centres.T - _CLASH * clash)

    def _closest(self, theme: Theme, examples: Sequence[Passage]) -> tuple[Matrix, Matrix]:
        """The point of each example that is most like the name and the other examples."""
        groups = [[(point, s.context) for s in statements_of(example) for point in s.points] for example in examples]
        vectors, leanings = self._place([point for group in groups for point in group])
        starts = np.cumsum([0, *map(len, groups[:-1])])
        owners = np.split(vectors, starts[1:])
        guide = self._space.place([theme.name])[0] + np.mean([own.mean(axis=0) for own in owners], axis=0)
        rows = starts + [np.argmax(own @ guide) for own in owners]
        return vectors[rows], leanings[rows]
