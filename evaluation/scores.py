"""Response-level agreement: F1, precision, recall and the identical rate."""

import numpy as np
import polars as pl

from consultflow.data.records import OTHER
from consultflow.evaluation.bootstrap import Bootstrap, Estimate
from consultflow.evaluation.figures import Figures
from consultflow.evaluation.labels import Flags, Labels, Numbers
from consultflow.evaluation.shares import NOT_EVALUATED

NO_THEMES = "no reviewed response has a theme on either side"
_DISTRIBUTION_BINS = 20


def response_f1(reference: Flags, predicted: Flags) -> Numbers:
    """Each row's F1: twice the themes in common, over the themes on both sides. NaN when neither side has any.

    >>> response_f1(np.array([[True, True], [False, False]]), np.array([[True, False], [False, False]])).round(2)
    array([0.67,  nan])
    """
    return _per_row(2 * (reference & predicted).sum(axis=1), reference.sum(axis=1) + predicted.sum(axis=1))


def response_scores(labels: Labels, question_id: str, *, count_reserved: bool = False) -> pl.DataFrame:
    """`labels.reviewed` with each response's scores, null where undefined. Unseen keys count neither way."""
    counted = labels.counted(count_reserved)
    offered, to_second = labels.seen & counted, labels.seen_second & counted
    model, first, second = labels.model & offered, labels.first & offered, labels.second & to_second
    common = (model & first).sum(axis=1)
    other = labels.keys.index(OTHER)
    scores = labels.reviewed.with_columns(
        question_id=pl.lit(question_id),
        f1=response_f1(first, model),
        precision=_per_row(common, model.sum(axis=1)),
        recall=_per_row(common, first.sum(axis=1)),
        identical=(model == first).all(axis=1),
        changes=((labels.model != labels.first) & labels.seen).sum(axis=1),
        other=np.where(labels.seen[:, other], labels.first[:, other], np.nan),
        f1_second=response_f1(second, labels.model & to_second),
        identical_second=(second == (labels.model & to_second)).all(axis=1),
        f1_between=response_f1(first & to_second, second & offered),
        identical_between=((first & to_second) == (second & offered)).all(axis=1),
    )
    return scores.fill_nan(None)


def agreement(scores: pl.DataFrame, bootstrap: Bootstrap) -> Figures:
    """The model against the first reviewer. Precision needs a theme from the model, recall one from the reviewer."""
    reasons = {
        "f1": NO_THEMES,
        "precision": "the model gave no reviewed response a theme",
        "recall": "the reviewer gave no response a theme",
        "identical": NOT_EVALUATED,
    }
    means = bootstrap.means(scores, **{name: pl.col(name) for name in reasons})
    figures: Figures = {"reviewed": scores.height, "scored": scores["f1"].count()}
    for name, reason in reasons.items():
        figures |= reported(name, means[name], reason if scores.height else NOT_EVALUATED)
    return figures | {"f1_distribution": distribution(means["f1"])}


def reported(name: str, estimate: Estimate, reason: str) -> Figures:
    return {name: estimate.point(reason), f"{name}_ci": estimate.interval(reason)}


def distribution(estimate: Estimate) -> Figures:
    """A histogram of the resampled means."""
    draws = estimate.draws[~np.isnan(estimate.draws)]
    if not len(draws) or np.ptp(draws) < 1e-9:
        return {"edges": [], "counts": []}
    counts, edges = np.histogram(draws, _DISTRIBUTION_BINS)
    return {"edges": edges.round(5), "counts": counts}


def _per_row(part: Numbers, whole: Numbers) -> Numbers:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)
