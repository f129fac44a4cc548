"""Proposing names from a list of the points that come up in consultation after consultation."""

from collections.abc import Set
from functools import cache
from importlib.resources import files

import numpy as np

from consultflow.models.local.naming.form import NameForm
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.stance import restates_question

_OFFERED, _OFFERED_LATER = 80, 30
"""At first, and in each round of refining. Further down the ranking, few of those that pass the verifier are true."""
_NEAREST, _RIVALS = 4, 10
"""A name is ranked by this many of its nearest points, less half of how near those are to this many rival names.
Otherwise one common subject takes every place. On six tuning questions, that found names for 12% more points."""


@cache
def common_points() -> frozenset[str]:
    lines = files(__package__).joinpath("common_points.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(line for line in lines if line and not line.startswith("#"))


def nearest_common_points(verifier: Verifier, tried: Set[str]) -> list[str]:
    """Those worth verifying next, because several of the question's points are close to them."""
    form, untried = NameForm(verifier.question, verifier.answers), sorted(common_points() - tried)
    names = [name for name in untried if form.knows_subject(name) and not restates_question(name, verifier.question)]
    sought, points = verifier.search_vectors(names)
    cosines = sought @ points.T
    crowding = np.sort(cosines, axis=0)[-_RIVALS:].mean(axis=0)
    nearness = np.sort(cosines - crowding / 2, axis=1)[:, -_NEAREST:].mean(axis=1)
    return [names[row] for row in np.argsort(-nearness, kind="stable")[: _OFFERED_LATER if tried else _OFFERED]]
