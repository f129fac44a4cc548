"""Counting people. Every count is made twice: of everyone, and without those who sent a campaign letter."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

INDEPENDENT = pl.col("campaign").is_null()
_BOTH_WAYS = pl.len(), INDEPENDENT.sum()


@dataclass(frozen=True, slots=True)
class Count:
    """A number of people. None means that it is suppressed."""

    everyone: int | None
    independent: int | None


@dataclass(frozen=True, slots=True)
class Tally:
    """How many of `base` have each label. One person may have several."""

    base: Count
    counts: dict[str, Count]

    def ranked(self) -> list[str]:
        """The largest first. Suppressed counts come last in label order, so that their places say nothing."""
        shown = [label for label, count in self.counts.items() if count.everyone is not None]
        return sorted(shown, key=lambda label: -(self.counts[label].everyone or 0)) + sorted(self.counts.keys() - shown)

    def share(self, label: str) -> float | None:
        return _ratio(self.counts[label].everyone, self.base.everyone)

    def independent_share(self, label: str) -> float | None:
        return _ratio(self.counts[label].independent, self.base.independent)

    @property
    def has_campaigns(self) -> bool:
        return self.base.everyone != self.base.independent


def tally(people: pl.DataFrame, labels: pl.Expr, expected: Iterable[str]) -> Tally:
    """Count a list of labels per person. `people` has a `campaign` column; `expected` labels appear even at zero."""
    pairs = people.select("campaign", label=labels.list.unique()).explode("label").drop_nulls("label")
    found = {label: Count(*counts) for label, *counts in pairs.group_by("label").agg(_BOTH_WAYS).sort("label").rows()}
    return Tally(Count(*people.select(_BOTH_WAYS).row(0)), dict.fromkeys(expected, Count(0, 0)) | found)


def cross_tally(people: pl.DataFrame, labels: pl.Expr, expected: Iterable[str], groups: pl.Expr) -> dict[str, Tally]:
    """A tally for each group that anyone is in. A person may be in several groups, or in none."""
    members = people.select("campaign", labels=labels, group=groups.list.unique()).explode("group").drop_nulls("group")
    zeros = dict.fromkeys(expected, Count(0, 0))
    bases = members.group_by("group").agg(_BOTH_WAYS).sort("group")
    tallies = {group: Tally(Count(*base), zeros.copy()) for group, *base in bases.rows()}
    pairs = members.explode("labels").drop_nulls("labels").group_by("group", "labels").agg(_BOTH_WAYS)
    for group, label, *counts in pairs.sort("group", "labels").rows():
        tallies[group].counts[label] = Count(*counts)
    return tallies


def _ratio(count: int | None, base: int | None) -> float | None:
    return count / base if count is not None and base else None
