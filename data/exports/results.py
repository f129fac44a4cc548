"""mappings.csv and themes.csv. Scripts join on their ids and keys, so those are written exactly as they are stored."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from consultflow.data.cells import defuse
from consultflow.data.files import replacing

_PROSE = ("name", "description", "reason", "model")


def write_results(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write frames with the same columns one after another, in UTF-8, with prose guarded against formulas."""
    with replacing(path) as draft, draft.open("wb") as file:
        for number, frame in enumerate(frames):
            prose = [defuse(pl.col(name)).alias(name) for name in _PROSE if name in frame.columns]
            frame.with_columns(prose).write_csv(file, include_header=number == 0, float_scientific=False)
