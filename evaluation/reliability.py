"""Double review: how far two people agree with each other, and whether the model does as well."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from consultflow.evaluation.bootstrap import Bootstrap, Estimate
from consultflow.evaluation.figures import Figures, Undefined
from consultflow.evaluation.labels import Flags, Labels, Numbers
from consultflow.evaluation.scores import NO_THEMES, distribution, reported

NO_DOUBLE = "no response has two reviews"
_SETS_AT_ONCE = 500


def double_review(
    scores: pl.DataFrame, disagreements: Sequence[tuple[float, float]], bootstrap: Bootstrap
) -> Figures | Undefined:
    """`difference` is the model's F1, averaged over the two reviewers, less the reviewers' F1 with each other."""
    rows = scores.filter("double")
    if rows.is_empty():
        return Undefined(NO_DOUBLE)
    columns = {"reviewers": "_between", "model_first": "", "model_second": "_second"}
    means = bootstrap.means(rows, **{name: pl.col(f"f1{suffix}") for name, suffix in columns.items()})
    first, second = means["model_first"], means["model_second"]
    model = Estimate((first.value + second.value) / 2, (first.draws + second.draws) / 2, first.respondents)
    comparisons = {
        name: reported("f1", means[name], NO_THEMES)
        | {"identical": rows[f"identical{suffix}"].mean(), "f1_distribution": distribution(means[name])}
        for name, suffix in columns.items()
    }
    difference = reported("difference", model - means["reviewers"], NO_THEMES)
    return {"reviewed": rows.height, **comparisons, **difference, "alpha": alpha(disagreements)}


def alpha(disagreements: Sequence[tuple[float, float]]) -> float | Undefined:
    """Krippendorff's alpha from each question's observed and expected disagreement."""
    observed, expected = (sum(parts) for parts in zip((0.0, 0.0), *disagreements, strict=True))
    return 1 - observed / expected if expected > 1e-12 else Undefined("the reviewers' answers never vary")


def question_disagreement(labels: Labels, count_reserved: bool) -> tuple[float, float]:
    double = labels.reviewed["double"].to_numpy()
    offered = (labels.seen & labels.seen_second & labels.counted(count_reserved))[double]
    return disagreement(labels.first[double] & offered, labels.second[double] & offered)


def disagreement(first: Flags, second: Flags) -> tuple[float, float]:
    """The total MASI distance between two coders' sets, and the total expected if sets were paired by chance.

    With one key, or one key a response, MASI is 0 or 1 and this gives the usual nominal alpha.
    """
    if not len(first):
        return 0.0, 0.0
    observed = _masi((first & second).sum(axis=1), first.sum(axis=1), second.sum(axis=1)).sum()
    sets, counts = np.unique(np.vstack([first, second]), axis=0, return_counts=True)
    members, sizes = sets.astype(np.float64), sets.sum(axis=1)
    between_all = 0.0
    for start in range(0, len(sets), _SETS_AT_ONCE):
        block = slice(start, start + _SETS_AT_ONCE)
        between_all += float(counts[block] @ _masi(members[block] @ members.T, sizes[block, None], sizes) @ counts)
    return float(observed), float(between_all / (2 * (2 * len(first) - 1)))


def _masi(common: Numbers, left: Numbers, right: Numbers) -> Numbers:
    """One less the Jaccard overlap, which is weighted by 2/3 for a subset and by 1/3 for any other overlap."""
    union = left + right - common
    weight = np.where(common == np.minimum(left, right), 2 / 3, 1 / 3)
    return np.where(common == union, 0.0, 1 - weight * common / np.maximum(union, 1))
