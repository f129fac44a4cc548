"""The teacher judges the likeliest pairs in a sample, and a regression carries its verdicts to the rest."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge

from consultflow.models.local.features import Matrix, Placed
from consultflow.models.local.teacher import Teacher

_THEMES_A_STATEMENT = 3
_THEMES_WITHOUT_CODEBOOK = 2
"""On four of the questions in benchmarks/written, 2.5 found 62% of members and 1.5 found 56%. Time rises in step."""
_LATER_ROUNDS, _LATER_SHARE = 3, 0.2
"""Without a codebook, this many rounds each keep back this much of the budget, for pairs that are still in doubt."""
_RESERVED_SHARE = 0.15
_SHARED_BY_A_THEME = 0.1
_NOISE = 1.0


class Student:
    """The teacher's verdicts on a sample, and a kernel ridge regression that estimates them for any statement."""

    def __init__(
        self, teacher: Teacher, sample: Placed, likeness: Matrix, themes: Sequence[str], budget: int, has_codebook: bool
    ) -> None:
        """`themes` are names."""
        self._rows = {statement.text: row for row, statement in enumerate(sample.statements)}
        self._verdicts = np.full(likeness.shape, np.nan)

        def judge(chosen: NDArray[np.bool_]) -> None:
            cases = [(sample.statements[row], themes[column]) for row, column in np.argwhere(chosen)]
            self._verdicts[chosen] = teacher.verdicts((said.text, name, said.context) for said, name in cases)
            self._fit(sample, likeness)

        if has_codebook:
            judge(worth_judging(likeness, budget))
            return
        budget = min(budget, ceil(_THEMES_WITHOUT_CODEBOOK * len(likeness)))
        later = int(_LATER_SHARE * budget)
        judge(worth_judging(likeness, budget - _LATER_ROUNDS * later, has_codebook=False))
        for _ in range(_LATER_ROUNDS):
            judge(_most_doubtful(self._estimates(sample, likeness), np.isnan(self._verdicts), later))

    def _fit(self, sample: Placed, likeness: Matrix) -> None:
        rows, columns = np.nonzero(~np.isnan(self._verdicts))
        verdicts, themes = self._verdicts[rows, columns], likeness.shape[1]
        # Starting from a slope of 1 keeps the line sensible when there are few verdicts.
        known = likeness[rows, columns]
        spread = known - known.mean()
        self._slope = max(0.0, (spread @ verdicts + 20) / (spread @ spread + 20))
        surprises = verdicts - self._slope * known
        self._levels = np.full(themes, surprises.mean())
        self._directions = np.zeros((sample.features.shape[1], themes))
        for theme in np.unique(columns):
            features = sample.features[rows[columns == theme]]
            ridge = KernelRidge(_NOISE, kernel="poly", degree=1, gamma=1, coef0=_SHARED_BY_A_THEME)
            weights = ridge.fit(features, surprises[columns == theme] - surprises.mean()).dual_coef_
            self._directions[:, theme] = features.T @ weights
            self._levels[theme] += _SHARED_BY_A_THEME * weights.sum()

    def signals(self, placed: Placed, likeness: Matrix) -> Matrix:
        """By statement and theme: the verdict, or its estimate where the teacher gave none. Then the estimate alone,
        which draws on similar statements to steady it."""
        estimates = self._estimates(placed, likeness)
        verdicts = estimates.copy()
        for row, statement in enumerate(placed.statements):
            if statement.text in self._rows:
                judged = self._verdicts[self._rows[statement.text]]
                verdicts[row] = np.where(np.isnan(judged), verdicts[row], judged)
        return np.stack([verdicts, estimates], axis=-1)

    def _estimates(self, placed: Placed, likeness: Matrix) -> Matrix:
        return np.asarray(self._slope * likeness + self._levels + placed.features @ self._directions)


def _most_doubtful(estimates: Matrix, unjudged: NDArray[np.bool_], count: int) -> NDArray[np.bool_]:
    """The pairs nearest to the edge of a theme. Its likeliest members alone do not show where a large theme ends."""
    doubt = np.where(unjudged, np.minimum(estimates, -estimates / 2), -np.inf)
    return _highest(doubt, count) & unjudged


def _highest(values: Matrix, count: int) -> NDArray[np.bool_]:
    chosen = np.zeros(values.size, bool)
    chosen[np.argsort(-values, axis=None, kind="stable")[:count]] = True
    return chosen.reshape(values.shape)


def worth_judging(likeness: Matrix, budget: int, has_codebook: bool = True) -> NDArray[np.bool_]:
    """Each theme's best matches, so that a rare one is heard, then the likeliest pairs.

    With a codebook the doubt is which theme a statement has, so several are compared for the first statements. Without
    one it is whether a statement has any, so the budget is spread over them all.
    """
    statements, themes = likeness.shape
    each = min(themes, _THEMES_A_STATEMENT if has_codebook else _THEMES_WITHOUT_CODEBOOK)
    read = min(statements, ceil(budget / each)) if has_codebook else statements
    priority = np.full(likeness.shape, -np.inf)
    priority[:read] = likeness[:read] - likeness[:read].max(axis=1, keepdims=True) / 2
    best = np.argsort(-likeness, axis=0, kind="stable")[
        : min(read // (10 if has_codebook else 2 * themes), int(_RESERVED_SHARE * budget / themes))
    ]
    np.put_along_axis(priority, best, np.inf, axis=0)
    return _highest(priority, min(budget, ceil(read * each)))
