"""Early warning of drift between earlier and late responses. It needs no reviews, and is never a verdict."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from consultflow.data.records import OTHER
from consultflow.evaluation.figures import Figures, Undefined
from consultflow.evaluation.labels import Flags

MIN_RESPONSES = 30
NOTABLE_CHANGE = 0.05
NOTABLE_SHIFT = 0.1
_LEVEL = 0.01
_PERMUTATIONS = 999
_TOO_FEW = Undefined(f"it needs {MIN_RESPONSES} earlier responses and {MIN_RESPONSES} late ones")


def share_drift(earlier: Flags, late: Flags, keys: Sequence[str]) -> Figures | Undefined:
    """The model's share for each key. One warns when it moves 5 points and beyond chance; OTHER only when it rises."""
    if min(len(earlier), len(late)) < MIN_RESPONSES:
        return _TOO_FEW
    figures = {}
    for n, key in enumerate(keys):
        before, after = earlier[:, n].mean(), late[:, n].mean()
        moved = _differs(earlier[:, n], late[:, n], _LEVEL / len(keys))
        figures[key] = {"earlier": before, "late": after, "warning": moved and bool(key != OTHER or after > before)}
    return figures


def embedding_drift(earlier: NDArray[np.float32], late: NDArray[np.float32], *, seed: int) -> Figures | Undefined:
    """How far the late responses' meaning has moved, from unit vectors of distinct texts.

    `shift` is the distance between the two centres, in units of the responses' own spread, less what sampling alone
    would give. `novel` is the share of late responses further from any earlier one than 95% of earlier ones are.
    """
    if min(len(earlier), len(late)) < MIN_RESPONSES:
        return _TOO_FEW
    vectors = np.vstack([earlier, late])
    contrast = np.repeat([-1 / len(earlier), 1 / len(late)], [len(earlier), len(late)]).astype(np.float32)
    shuffled = np.random.default_rng(seed).permuted(np.tile(contrast, (_PERMUTATIONS, 1)), axis=1)
    distance, by_chance = ((contrast @ vectors) ** 2).sum(), ((shuffled @ vectors) ** 2).sum(axis=1)
    p = (1 + int((by_chance >= distance).sum())) / (1 + _PERMUTATIONS)
    shift = float(np.sqrt(max(distance - by_chance.mean(), 0) / max(vectors.var(axis=0).sum(), 1e-12)))

    among_earlier = earlier @ earlier.T
    np.fill_diagonal(among_earlier, -1)
    nearest_earlier, nearest_late = among_earlier.max(axis=1), (late @ earlier.T).max(axis=1)
    unusual = np.percentile(nearest_earlier, 5)
    before, after = nearest_earlier < unusual, nearest_late < unusual
    more_novel = bool(after.mean() > before.mean()) and _differs(before, after, _LEVEL)
    warning = more_novel or (p <= _LEVEL and shift >= NOTABLE_SHIFT)
    return {"shift": shift, "p": p, "novel": float(after.mean()), "warning": warning}


def _differs(earlier: Flags, late: Flags, level: float) -> bool:
    pooled = np.concatenate([earlier, late]).mean()
    error = np.sqrt(pooled * (1 - pooled) * (1 / len(earlier) + 1 / len(late)))
    gap = abs(late.mean() - earlier.mean())
    return bool(gap >= NOTABLE_CHANGE and gap > NormalDist().inv_cdf(1 - level / 2) * error)
