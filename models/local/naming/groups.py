"""Choosing what the writer is shown: small groups of points that say one thing, and between them speak for most."""

from collections.abc import Iterator, Sequence

import numpy as np

from consultflow.data.closed_answers import sign_of
from consultflow.models.discovery.leaning import attitude_axis, attitudes
from consultflow.models.embedding.embedder import unit
from consultflow.models.engine import Candidate
from consultflow.models.local.naming.choosing import voices_of
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.stance import gives_no_reason, reason_in, takes_a_side

_SIZE = 4
_ATTITUDE_WEIGHT = 0.15
_OTHER_SIDE = 0.2
_LOOSE = 0.35
"""Points further than this from a group's middle are not spoken for by it."""


def choose_groups(candidates: Sequence[Candidate], verifier: Verifier) -> Iterator[list[str]]:
    """The groups that add most people come first. Each has its central point first, and none that may not be quoted.

    A cluster can mix points and directions, so its middle may be something that nobody said.
    """
    voices, question = voices_of(candidates), verifier.question
    quotable = {text for candidate in candidates for text, point in candidate.sample.items() if point.quotable}
    points = [point for point in voices if not (takes_a_side(point) and gives_no_reason(point, question))]
    if not points:
        return
    reasons = [reason_in(point, question) for point in points]
    embedder, vectors = verifier.first.embedder, verifier.embed(reasons)
    tones = attitudes(points, embedder, attitude_axis(embedder))
    sides = np.array([sign_of(verifier.answers[point]) for point in points])
    apart = _ATTITUDE_WEIGHT * np.abs(tones - tones[:, None]) + _OTHER_SIDE * (np.outer(sides, sides) < 0)
    nearest = np.argsort(apart - vectors @ vectors.T, axis=1, kind="stable")[:, :_SIZE]
    closeness = np.maximum(unit(vectors[nearest].sum(axis=1)) @ vectors.T - apart - _LOOSE, 0)
    weights, reached = np.array([voices[point] for point in points]), np.zeros(len(points))
    while (gains := np.maximum(closeness - reached, 0) @ weights).any():
        # A point that one group comes near is taken as spoken for, or the largest view would get every name.
        reached = np.maximum(reached, 2 * closeness[gains.argmax()])
        if group := [reasons[row] for row in nearest[gains.argmax()] if points[row] in quotable]:
            yield group
