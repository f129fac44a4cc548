"""Stability: whether two runs over the same responses tell the same story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from consultflow.data.records import RESERVED
from consultflow.evaluation.bootstrap import Bootstrap
from consultflow.evaluation.figures import Figures, ratio
from consultflow.evaluation.labels import Flags, Numbers, matrix
from consultflow.evaluation.ranks import above_threshold, movement, ranks
from consultflow.evaluation.scores import reported, response_f1

MATCHING_OVERLAP = 0.5
_NOTHING = "the runs have no mapped response in common"


@dataclass(frozen=True)
class Side:
    keys: Sequence[str]
    answers: pl.DataFrame
    """`respondent_id` and `themes`, for the mapped responses."""


def compare_runs(
    first: Side, second: Side, same: Mapping[str, str], threshold: float, bootstrap: Bootstrap
) -> tuple[Figures, pl.DataFrame]:
    """One question's comparison, and each response's `f1` and `identical`. `same` pairs the keys known to be one theme.

    Other themes are paired one to one by the responses that they share. A theme with no partner stays as a theme that
    only one run gave, so it lowers agreement.
    """
    both = first.answers.join(second.answers, on="respondent_id")
    keys = [[key for key in side.keys if key not in RESERVED] for side in (first, second)]
    before, after = matrix(both["themes"], keys[0]), matrix(both["themes_right"], keys[1])
    overlap = _overlap(before, after)
    pairs = _pair(overlap, {keys[0].index(a): keys[1].index(b) for a, b in same.items()})
    left, right = list(pairs), list(pairs.values())
    vanished = [n for n in range(len(keys[0])) if n not in pairs]
    appeared = [n for n in range(len(keys[1])) if n not in right]

    aligned_first = np.hstack([before[:, left + vanished], np.zeros_like(after[:, appeared])])
    aligned_second = np.hstack([after[:, right], np.zeros_like(before[:, vanished]), after[:, appeared]])
    scores = both.select("respondent_id").with_columns(
        f1=pl.Series(response_f1(aligned_first, aligned_second), nan_to_null=True),
        identical=(aligned_first == aligned_second).all(axis=1),
    )
    shares = [flags.sum(axis=0) / max(both.height, 1) for flags in (before, after)]
    kept = above_threshold(shares[0][left], shares[1][right], threshold)
    ranked = shares[0][left][kept], shares[1][right][kept]
    places = dict(zip(kept, zip(*map(ranks, ranked), strict=True), strict=True))
    matched = [
        {
            "keys": [keys[0][a], keys[1][b]],
            "by": "key" if keys[0][a] in same else "responses",
            "overlap": overlap[a, b],
            "shares": [shares[0][a], shares[1][b]],
            "ranks": places.get(n, []),
        }
        for n, (a, b) in enumerate(pairs.items())
    ]
    return {
        **run_agreement(scores, bootstrap),
        "only_first": first.answers.height - both.height,
        "only_second": second.answers.height - both.height,
        **movement(*ranked, "no theme in both runs reaches the threshold"),
        "matched": sorted(matched, key=lambda pair: -pair["shares"][0]),
        "vanished": [_unmatched(keys[0][n], shares[0][n], overlap[n], keys[1]) for n in vanished],
        "appeared": [_unmatched(keys[1][n], shares[1][n], overlap[:, n], keys[0]) for n in appeared],
    }, scores


def run_agreement(scores: pl.DataFrame, bootstrap: Bootstrap) -> Figures:
    f1 = bootstrap.means(scores, f1=pl.col("f1"))["f1"]
    return {
        "responses": scores.height,
        **reported("f1", f1, "neither run gave a theme" if scores.height else _NOTHING),
        "identical": ratio(int(scores["identical"].sum()), scores.height, _NOTHING),
    }


def _overlap(first: Flags, second: Flags) -> Numbers:
    """Dice's coefficient between each theme's responses in one run and each theme's in the other."""
    common = first.T.astype(float) @ second
    return np.asarray(2 * common / np.maximum(first.sum(axis=0)[:, None] + second.sum(axis=0), 1))


def _pair(overlap: Numbers, fixed: dict[int, int]) -> dict[int, int]:
    open_pairs = np.where(overlap >= MATCHING_OVERLAP, overlap, 0)
    open_pairs[list(fixed), :] = open_pairs[:, list(fixed.values())] = 0
    best = zip(*linear_sum_assignment(open_pairs, maximize=True), strict=True)
    return fixed | {int(a): int(b) for a, b in best if open_pairs[a, b]}


def _unmatched(key: str, share: float, overlaps: Numbers, others: Sequence[str]) -> Figures:
    """With its nearest theme in the other run, which shows a split or a merge."""
    nearest = [{"key": others[n], "overlap": overlaps[n]} for n in np.argsort(-overlaps)[:1] if overlaps[n]]
    return {"key": key, "share": share, "nearest": nearest}
