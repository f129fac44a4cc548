"""Proposing names from lists of the points that come up in consultation after consultation."""

from collections.abc import Set
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from consultflow.models.local.naming.form import NameForm
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.stance import restates_question


class _List(NamedTuple):
    """A file of names, and how many it offers at first and in each round of refining. Further down its ranking, few
    of those that pass the verifier are true."""

    file: str
    offered: int
    offered_later: int
    nearest: int
    """A name is ranked by this many of its nearest points."""


_LISTS = _List("broad_points.txt", 40, 15, 10), _List("narrow_points.txt", 80, 30, 4)
"""A broad name is near to many points and very near to none, so in one list the narrow names would take every place."""
_RIVALS = 10
"""A point counts for less by half of how near it is to this many rival names. Otherwise one common subject takes every
place. On six tuning questions, that found names for 12% more points."""


@cache
def common_points() -> frozenset[str]:
    return frozenset(name for listed in _LISTS for name in _names(listed.file))


def nearest_common_points(verifier: Verifier, tried: Set[str]) -> list[str]:
    """Those worth verifying next, because several of the question's points are close to them."""
    form, offers = NameForm(verifier.question, verifier.answers), list[str]()
    for listed in _LISTS:
        untried = sorted(_names(listed.file) - tried)
        names = [n for n in untried if form.knows_subject(n) and not restates_question(n, verifier.question)]
        sought, points = verifier.search_vectors(names)
        cosines = sought @ points.T
        crowding = np.sort(cosines, axis=0)[-_RIVALS:].mean(axis=0)
        nearness = np.sort(cosines - crowding / 2, axis=1)[:, -listed.nearest :].mean(axis=1)
        best = np.argsort(-nearness, kind="stable")[: listed.offered_later if tried else listed.offered]
        offers += [names[row] for row in best]
    return offers


@cache
def _names(file: str) -> frozenset[str]:
    lines = files(__package__).joinpath(file).read_text(encoding="utf-8").splitlines()
    return frozenset(line for line in lines if line and not line.startswith("#"))
