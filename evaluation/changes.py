"""What reviewers changed: each theme's additions and removals, confused pairs, and the reserved keys."""

from collections.abc import Sequence

import numpy as np

from consultflow.data.records import NO_REASON, OTHER, RESERVED
from consultflow.evaluation.figures import Figures, Undefined, ratio
from consultflow.evaluation.labels import Flags, Labels
from consultflow.evaluation.reliability import NO_DOUBLE, alpha, disagreement
from consultflow.evaluation.shares import NOT_EVALUATED

PROBLEM_CHANGES = 10
PROBLEM_F1 = 0.6
PAIRS = 10
_RESERVED_COUNTS = ("reviewed", "model", "reviewer", "added", "removed")


def theme_changes(labels: Labels, count_reserved: bool) -> Figures:
    """`added`, `removed`, `themes` by key, and `confused` pairs."""
    added, removed = _changes(labels)
    counted = labels.counted(count_reserved)
    changes = (added | removed).sum(axis=0) * counted
    active = max(1, int(((labels.model | labels.first) & labels.seen & counted).any(axis=0).sum()))
    themes = {}
    for n in map(int, np.flatnonzero(counted)):
        counts = _counts(labels, n)
        agreed = counts["model"] - counts["removed"]
        f1 = ratio(2 * agreed, counts["model"] + counts["reviewer"], "neither side gave it to a reviewed response")
        problems = []
        if changes[n] >= PROBLEM_CHANGES:
            problems += ["low F1"] * (isinstance(f1, float) and f1 < PROBLEM_F1)
            problems += ["many changes"] * bool(changes[n] >= 2 * changes.sum() / active)
        both = labels.seen[:, n] & labels.seen_second[:, n]
        coders = labels.first[both][:, [n]], labels.second[both][:, [n]]
        themes[labels.keys[n]] = counts | {
            "precision": ratio(agreed, counts["model"], "the model gave it to no reviewed response"),
            "recall": ratio(agreed, counts["reviewer"], "the reviewer gave it to no response"),
            "f1": f1,
            "alpha": alpha([disagreement(*coders)]) if both.any() else Undefined(NO_DOUBLE),
            "problems": problems,
        }
    swaps = (removed & counted).T.astype(float) @ (added & counted)
    pairs = [divmod(int(place), len(swaps)) for place in np.argsort(-swaps, axis=None, kind="stable")[:PAIRS]]
    confused = [
        {"removed": labels.keys[out], "added": labels.keys[into], "count": int(swaps[out, into])}
        for out, into in pairs
        if swaps[out, into]
    ]
    totals = {"added": added[:, counted].sum(), "removed": removed[:, counted].sum()}
    return totals | {"themes": themes, "confused": confused}


def reserved_use(questions: Sequence[Labels]) -> Figures:
    """How often each side used OTHER and NO_REASON on reviewed responses, and swapped one for the other."""
    figures: Figures = {}
    for key in RESERVED:
        each = [_counts(labels, labels.keys.index(key)) for labels in questions]
        counts = {name: sum(question[name] for question in each) for name in _RESERVED_COUNTS}
        rates = {
            f"{side}_rate": ratio(counts[side], counts["reviewed"], NOT_EVALUATED) for side in ("model", "reviewer")
        }
        figures[key] = counts | rates
    for name, out, into in (("no_reason_to_other", NO_REASON, OTHER), ("other_to_no_reason", OTHER, NO_REASON)):
        figures[name] = 0
        for labels in questions:
            added, removed = _changes(labels)
            figures[name] += int((removed[:, labels.keys.index(out)] & added[:, labels.keys.index(into)]).sum())
    return figures


def _changes(labels: Labels) -> tuple[Flags, Flags]:
    return labels.first & ~labels.model & labels.seen, labels.model & ~labels.first & labels.seen


def _counts(labels: Labels, column: int) -> Figures:
    seen = labels.seen[:, column]
    model, first = labels.population[labels.rows, column] & seen, labels.first[:, column] & seen
    flags = seen, model, first, first & ~model, model & ~first
    return {name: int(flag.sum()) for name, flag in zip(_RESERVED_COUNTS, flags, strict=True)}
