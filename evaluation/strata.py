"""When a set of reviews stands for all the responses: which cohorts can be pooled, and which were never sampled."""

from dataclasses import dataclass

import numpy as np

from consultflow.evaluation.labels import Labels, Numbers, Positions

_DIFFERENT_RATES = 6.63  # Chi-squared with one degree of freedom, at 1%.
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Strata:
    of_response: Positions
    count: int
    borrowed: int
    """Responses that the reviews missed, few enough to be pooled with their neighbours in time."""


def stratify(labels: Labels) -> Strata:
    """Pool neighbouring cohorts that were reviewed at the same rate, as far as chance can tell, and no others."""
    sizes = np.bincount(labels.cohorts).astype(float)
    reviews = np.bincount(labels.cohorts[labels.rows], minlength=len(sizes)).astype(float)
    stratum = np.arange(len(sizes))
    borrowed = 0
    while len(sizes) > 1:
        evidence = _evidence_of_different_rates(sizes, reviews)
        left = int(evidence.argmin())
        if evidence[left] > _DIFFERENT_RATES:
            missed = np.flatnonzero((reviews == 0) & (sizes + borrowed <= _NEGLIGIBLE * sizes.sum()))
            if not len(missed):
                break
            borrowed += int(sizes[missed[0]])
            left = max(int(missed[0]) - 1, 0)
        for counts in (sizes, reviews):
            counts[left] += counts[left + 1]
        sizes, reviews = np.delete(sizes, left + 1), np.delete(reviews, left + 1)
        stratum[stratum > left] -= 1
    return Strata(stratum[labels.cohorts], len(sizes), borrowed)


def _evidence_of_different_rates(sizes: Numbers, reviews: Numbers) -> Numbers:
    """The likelihood-ratio statistic for each cohort against the next."""

    def fit(size: Numbers, reviewed: Numbers) -> Numbers:
        counts = np.stack([reviewed, size - reviewed])
        return np.asarray((counts * np.log(np.maximum(counts, 1) / size)).sum(axis=0))

    apart = fit(sizes, reviews)
    return 2 * (apart[:-1] + apart[1:] - fit(sizes[:-1] + sizes[1:], reviews[:-1] + reviews[1:]))
