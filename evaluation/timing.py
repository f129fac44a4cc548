"""How long reviews took, and whether longer ones went to longer responses and more changes."""

from itertools import pairwise

import numpy as np
import polars as pl

from consultflow.evaluation.figures import Figures, Undefined, ratio

BANDS = (0, 5, 10, 20, 30, 40, 60, float("inf"))
_BINS = 24


def review_time(scores: pl.DataFrame) -> Figures | Undefined:
    """A band includes its lower edge. The histogram stops at the 90th percentile, which leaves out tea breaks."""
    timed = scores.drop_nulls("seconds")
    if timed.is_empty():
        return Undefined("no review was timed")
    seconds = timed["seconds"].to_numpy()
    top = float(np.percentile(seconds, 90))
    width = max(1, int(np.ceil(top / _BINS)))
    counts, edges = np.histogram(seconds[seconds <= top], np.arange(0, top + width + 1e-9, width))
    return {
        "timed": timed.height,
        "median": float(np.median(seconds)),
        "under_a_minute": float((seconds < 60).mean()),
        "histogram": {"edges": edges, "counts": counts},
        "bands": [_band(timed, start, end) for start, end in pairwise(BANDS)],
    }


def _band(timed: pl.DataFrame, start: float, end: float) -> Figures:
    rows = timed.filter(pl.col("seconds").is_between(start, end, closed="left"))
    empty = "no review took this long"
    return {
        "band": f"{start}-{end}" if np.isfinite(end) else f"{start}+",
        "reviews": rows.height,
        "words": ratio(float(rows["words"].sum()), rows["words"].count(), "no lengths" if rows.height else empty),
        "changes": ratio(float(rows["changes"].sum()), rows.height, empty),
    }
