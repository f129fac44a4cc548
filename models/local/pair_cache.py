"""Keeping what a model computed for each pair of texts, so that no pair is read twice."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from consultflow.data.records import digest
from consultflow.models.embedding.running import MODEL_LOCK
from consultflow.models.embedding.vector_cache import read_vectors, write_vectors
from consultflow.progress import progress

Pair = tuple[str, str]
Batches = Iterator[tuple[list[int], NDArray[np.float64]]]
"""Positions among some pairs, with a row for each."""


def kept(path: Path, pairs: Sequence[Pair], compute: Callable[[Sequence[Pair]], Batches]) -> NDArray[np.float64]:
    """A row for each pair. The model loads only if the file lacks one, and no text is kept."""
    keys = [digest(*pair) for pair in pairs]
    found = read_vectors(path, keys)
    missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in found}
    if missing:
        waiting = list(missing)
        with MODEL_LOCK, progress("Judging a sample", len(missing)) as advance:
            for positions, rows in compute(list(missing.values())):
                judged, rounded = [waiting[position] for position in positions], rows.astype(np.float16)
                write_vectors(path, judged, rounded)
                found.update(zip(judged, rounded, strict=True))
                advance(len(judged))
    return np.array([found[key] for key in keys], np.float64)
