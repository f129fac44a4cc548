"""The reader here is an integer program that knows every published figure and how the tables add up."""

import random
from collections import defaultdict
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from consultflow.report.disclosure import EVERYONE_ELSE, protect, protect_groups, protect_total
from consultflow.report.tallies import Count, Tally, cross_tally, tally

MINIMUM = 5


def plain(base, **counts):
    return Tally(Count(base, base), {label: Count(count, count) for label, count in counts.items()})


def shown(protected):
    return {label: count.everyone for label, count in protected.counts.items() if count.everyone is not None}


def population(seed):
    """People with a campaign flag, a group and some labels, skewed so that small counts are common."""
    draw = random.Random(seed)
    labels, groups = "ABCDE"[: draw.randint(2, 5)], "xyz"[: draw.randint(2, 3)]
    label_weights, group_weights = ([draw.random() ** 2 + 0.01 for _ in items] for items in (labels, groups))
    second, campaign = draw.choice([0, 0, 0.02, 0.3]), draw.choice([0, 0.03, 0.3, 0.5])
    size = draw.choice([4, 12, 30, 60, 120, 250])
    people = pl.DataFrame(
        {
            "labels": [draw.choices(labels, label_weights, k=1 + (draw.random() < second)) for _ in range(size)],
            "group": [draw.choices(groups, group_weights) for _ in range(size)],
            "campaign": pl.Series([1 if draw.random() < campaign else None for _ in range(size)], dtype=pl.Int32),
        }
    )
    given = pl.col("labels").list.unique()
    return tally(people, given, labels), cross_tally(people, given, labels, pl.col("group"))


def recoverable(whole, safe, splits):
    """The small counts that have only one possible value.

    `splits` holds, for each way of dividing the people, its parts as (base, true counts, published counts).
    """
    labels = list(whole.counts)
    totals = {label: count.everyone for label, count in whole.counts.items()}
    columns = [(whole.base.everyone, totals, shown(safe)), *(part for split in splits for part in split)]
    cells = list(product(range(len(columns)), labels))
    truth = np.array([columns[c][1][label] for c, label in cells])
    base = np.array([columns[c][0] for c, _ in cells])
    known = np.array([label in columns[c][2] for c, label in cells])
    # Zeros are published in the overall list, so a hidden count there is at least one.
    least = np.array([int(c == 0 and whole.base.everyone >= MINIMUM) for c, _ in cells])
    bounds = Bounds(np.where(known, truth, least), np.where(known, truth, base))

    one_each = sum(totals.values()) == whole.base.everyone
    rules = [
        LinearConstraint([c == column for c, _ in cells], size, size if one_each else np.inf)
        for column, (size, _, _) in enumerate(columns)
    ]
    first = 1
    for split in splits:
        parts = range(first, first + len(split))
        rules += [
            LinearConstraint([(k == label) * ((c in parts) - (c == 0)) for c, k in cells], 0, 0) for label in labels
        ]
        first += len(split)

    def pinned(n):
        aim = np.eye(len(cells))[n]
        ends = (sign * milp(sign * aim, constraints=rules, bounds=bounds, integrality=1).fun for sign in (1, -1))
        return all(round(end) == truth[n] for end in ends)

    small = ((truth > 0) & (truth < MINIMUM)) | ((base > truth) & (base - truth < MINIMUM))
    return [cells[n] for n in np.flatnonzero(small) if pinned(n)]


def splits_of(whole, groups, safe, table):
    def counts(tally, side="everyone"):
        return {label: getattr(count, side) for label, count in tally.counts.items()}

    def rest(parts):
        left = {k: count - sum(part[1][k] for part in parts) for k, count in counts(whole).items()}
        return whole.base.everyone - sum(part[0] for part in parts), left

    splits = []
    if safe.base.independent not in (None, 0, whole.base.everyone):
        published = {label for label, count in safe.counts.items() if count.independent is not None}
        independent = whole.base.independent, counts(whole, "independent"), published
        splits.append([independent, (*rest([independent]), ())])
    if table:
        parts = [(groups[g].base.everyone, counts(groups[g]), shown(table[g])) for g in table if g in groups]
        splits.append(parts + ([(*rest(parts), shown(table[EVERYONE_ELSE]))] if EVERYONE_ELSE in table else []))
    return splits


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in range(0, 200, 50)], ids=str)
def test_no_small_count_follows_from_everything_that_is_published(seeds):
    tables = 0
    for seed in seeds:
        whole, groups = population(seed)
        safe, table = protect(whole, MINIMUM), protect_groups(whole, groups, MINIMUM)
        assert recoverable(whole, safe, splits_of(whole, groups, safe, table)) == [], seed
        bases = [part.base.everyone for part in table.values()]
        if safe.base.independent not in (None, safe.base.everyone):
            bases += [safe.base.independent, safe.base.everyone - safe.base.independent]
        assert not [base for base in bases if 0 < base < MINIMUM], seed
        tables += bool(table)
    assert tables >= 10, "suppressing everything would pass too"


@pytest.mark.parametrize(("minimum", "labels", "most"), [(3, "ABCDE", 11), (4, "ABCD", 16), (10, "ABC", 36)])
def test_knowing_the_rules_does_not_reveal_a_small_count(minimum, labels, most):
    """Every possible table is tried, and each published one must have come from several."""
    sources = defaultdict(list)
    for counts in product(range(most + 1), repeat=len(labels)):
        if sum(counts) <= most:
            published = shown(protect(plain(sum(counts), **dict(zip(labels, counts, strict=True))), minimum))
            sources[sum(counts), *published.items()].append(counts)
    possible = [set(values) for tables in sources.values() for values in zip(*tables, strict=True)]
    assert not [values for values in possible if len(values) == 1 and 0 < min(values) < minimum]


def test_the_reader_does_recover_a_count_that_is_hidden_alone():
    whole = plain(50, A=30, B=17, C=3)
    naive = Tally(whole.base, whole.counts | {"C": Count(None, None)})
    assert recoverable(whole, naive, []) == [(0, "C")]


@pytest.mark.parametrize(
    ("whole", "expected"),
    [
        (plain(100, A=60, B=40, C=0), {"A": 60, "B": 40, "C": 0}),
        (plain(100, A=60, B=37, C=3), {"A": 60}),
        (plain(100, A=88, B=6, C=6), {"A": 88}),
        (plain(100, A=60, B=22, C=9, D=9), {"A": 60}),
        (plain(100, A=70, B=60, C=3), {"A": 70, "B": 60}),
        (plain(100, A=97, B=50), {"B": 50}),
        (plain(9, A=9, B=0), {}),
    ],
    ids=[
        "nothing small",
        "secondary",
        "two cover each other",
        "both at the limit",
        "several each",
        "few lack it",
        "few",
    ],
)
def test_only_what_must_be_hidden_is_hidden(whole, expected):
    assert shown(protect(whole, 10)) == expected


def test_a_figure_without_campaigns_goes_when_few_senders_make_the_difference():
    whole = Tally(Count(200, 150), {"A": Count(120, 70), "B": Count(90, 88), "C": Count(85, 85)})
    assert protect(whole, 10).counts == {"A": Count(120, 70), "B": Count(90, None), "C": Count(85, 85)}
    assert protect_total(Count(200, 194), 10) == Count(200, None)


def test_small_groups_are_pooled():
    groups = {"x": plain(100, A=60, B=40), "y": plain(60, A=30, B=30), "z": plain(4, A=1, B=3)}
    table = protect_groups(plain(164, A=91, B=73), groups, 10)
    assert {name: shown(part) for name, part in table.items()} == {
        "x": {"A": 60, "B": 40},
        EVERYONE_ELSE: {"A": 31, "B": 33},
    }
