"""One question's labels as matrices, with a row per response and a column per key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from consultflow.data.records import RESERVED
from consultflow.evaluation.answers import DEFAULTS, completed

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Labels:
    keys: tuple[str, ...]
    population: Flags
    """The model's answer for every response, reviewed or not."""
    cohorts: Positions
    """Each response's cohort, numbered from 0 in order of arrival."""
    rows: Positions
    """Where the reviewed responses lie in `population`, earliest review first. The fields below follow this order."""
    first: Flags
    seen: Flags
    """Whether the first reviewer was offered the key."""
    second: Flags
    seen_second: Flags
    """All false where there is no second reviewer."""
    reviewed: pl.DataFrame
    """The reviewed responses' other columns, and `double`."""
    may_be_sample: bool = False
    """Whether `population` may be only the reviewed part of the responses."""

    @property
    def model(self) -> Flags:
        return self.population[self.rows]

    def counted(self, count_reserved: bool) -> Flags:
        """Which columns count as themes."""
        return np.array([count_reserved or key not in RESERVED for key in self.keys])

    def earliest(self, reviews: int) -> "Labels":
        """The question as it stood after this many reviews."""
        fields = ("rows", "first", "seen", "second", "seen_second", "reviewed")
        return replace(self, **{name: getattr(self, name)[:reviews] for name in fields})


def labels_of(answers: pl.DataFrame, keys: Sequence[str], *, seed: int = 0) -> Labels:
    """`answers` are one question's mapped responses, with the columns that `answers.DEFAULTS` describes."""
    answers = completed(answers).select("respondent_id", "model", *DEFAULTS)
    reviewed = answers.with_row_index("row").filter(pl.col("reviewer_1").is_not_null()).sort("respondent_id")
    # Reviews that came in one file are shuffled: the file may be sorted, and the stopping rule reads the earliest.
    reviewed = reviewed[np.random.default_rng(seed).permutation(reviewed.height)].sort("saved_at", maintain_order=True)
    double = reviewed["reviewer_2"].is_not_null()
    return Labels(
        keys=tuple(keys),
        population=matrix(answers["model"], keys),
        cohorts=np.unique(answers["cohort"].to_numpy(), return_inverse=True)[1],
        rows=reviewed["row"].to_numpy().astype(np.intp),
        first=matrix(reviewed["reviewer_1"], keys),
        seen=~matrix(reviewed["unseen_1"], keys),
        second=matrix(reviewed["reviewer_2"], keys),
        seen_second=~matrix(reviewed["unseen_2"], keys) & double.to_numpy()[:, None],
        reviewed=reviewed.select(
            "respondent_id", "phase", "seconds", "words", "campaign", "late", "simulated", double=double
        ),
    )


def matrix(lists: pl.Series, keys: Sequence[str]) -> Flags:
    """Whether each list holds each key."""
    cells = pl.DataFrame({"key": lists.cast(pl.List(pl.String))}).with_row_index("row").explode("key")
    cells = cells.join(pl.DataFrame({"key": list(keys)}, {"key": pl.String}).with_row_index("column"), on="key")
    flags = np.zeros((len(lists), len(keys)), dtype=np.bool_)
    flags[cells["row"].to_numpy(), cells["column"].to_numpy()] = True
    return flags
