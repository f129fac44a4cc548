"""Candidate themes: clusters of the points that responses make."""

from collections.abc import Sequence

import numpy as np

from consultflow.data.records import Passage, Question
from consultflow.models.embedding import Embedder, unit
from consultflow.models.engine import Candidate
from consultflow.models.text import split_points
from consultflow.settings.discovery import DiscoverySettings


def find_candidates(
    question: Question, passages: Sequence[Passage], embedder: Embedder, settings: DiscoverySettings, *, seed: int
) -> list[Candidate]:
    from sklearn.cluster import KMeans

    points = [(point, passage.key) for passage in passages for point in split_points(passage.text)]
    if not points:
        return []
    vectors = embedder.embed([point for point, _ in points])
    count = min(len({point for point, _ in points}), round(len(points) ** 0.5), settings.max_themes)
    labels = KMeans(count, random_state=seed).fit_predict(vectors)
    found = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        centre = unit(vectors[rows].mean(0))
        ranked = [points[row] for row in rows[np.argsort(-vectors[rows] @ centre)]]
        exemplars = tuple(dict.fromkeys(point for point, _ in ranked))[:8]
        found.append(Candidate(exemplars, (), tuple(dict.fromkeys(key for _, key in ranked)), centre))
    return found
