"""Choosing among verified names: those that cover the most people with the least overlap."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import islice

from consultflow.models.engine import Candidate, Proposal
from consultflow.models.local.naming.common_points import common_points
from consultflow.models.local.naming.verifying import FITS, FITS_PLAINLY, is_stated

_MOST_SHARED = 0.5
"""The part of a name's people that earlier themes may have, for it still to be a theme of its own."""
_SAME_MEMBERS = 0.55
_LEAST_VOICES = 0.5
"""As `coverage` counts them, which is two people whose points each have a fit of 0.75."""
_WELL_WORDED = 1.5
"""A common point is sure to read well, so another name must fit this many times the people to be preferred."""
_SURE_IF_COMMON, _SURE_IF_WRITTEN, _WIDELY_MADE = 0.77, 0.8, 15
"""A shortlisted name needs two points with such a fit, or this many points in all. The teacher is less sure of a name
with a part that nobody said, and of a clumsy sentence. But it is as unsure of a sound name that echoes the question,
which many points then fit. Set on model-labelled themes from the example consultation and a Remesh question."""
_MANY_VOICES = 40
"""With this many, a point that only one person makes stays on the longlist."""


def voices_of(candidates: Sequence[Candidate]) -> dict[str, float]:
    """For each sampled point, how many people's points it stands for."""
    return {
        text: candidate.weight * point.weight / total
        for candidate in reversed(candidates)
        for total in [sum(point.weight for point in candidate.sample.values())]
        for text, point in candidate.sample.items()
    }


def coverage(name: str, fits: Mapping[str, float], voices: Mapping[str, float]) -> float:
    """How many people plainly make a name's point. One who barely fits counts for nothing, so that a vague name,
    which many points nearly fit, loses to an exact one."""
    people = sum(voices[point] * (2 * fit - 1) ** 2 for point, fit in fits.items())
    return people * (_WELL_WORDED if name in common_points() else 1)


def shared(fits: Mapping[str, float], others: Mapping[str, float], voices: Mapping[str, float]) -> float:
    """The part of a name's people whose points plainly fit another name, given those other fits."""
    weights = {point: voices[point] * (fit - FITS) for point, fit in fits.items()}
    had = sum(weight for point, weight in weights.items() if others.get(point, 0) >= min(FITS_PLAINLY, fits[point]))
    return had / sum(weights.values()) if any(weights.values()) else 1


def same_people(first: Set[str], second: Set[str]) -> bool:
    """Whether two themes caught so nearly the same responses that they are one theme in other words."""
    return 2 * len(first & second) >= _SAME_MEMBERS * (len(first) + len(second))


def choose(candidates: Sequence[Candidate], longlist: Sequence[Proposal], max_themes: int) -> list[Proposal]:
    """The shortlist. Opposite views catch different points, so neither displaces the other."""
    voices = voices_of(candidates)
    many = sum(voices.values()) >= _MANY_VOICES

    def covering(positions: Iterable[int]) -> Iterator[Proposal]:
        waiting = {position: longlist[position].fits for position in positions}
        covered: dict[str, float] = {}

        def gain(position: int) -> float:
            new = {point: fit for point, fit in waiting[position].items() if covered.get(point, 0) < FITS_PLAINLY}
            return coverage(longlist[position].name, new, voices)

        while waiting and gain(best := max(waiting, key=gain)) >= _LEAST_VOICES * many:
            covered |= {point: max(fit, covered.get(point, 0)) for point, fit in waiting.pop(best).items()}
            displaced = [n for n, fits in waiting.items() if shared(fits, covered, voices) > _MOST_SHARED]
            waiting = {position: fits for position, fits in waiting.items() if position not in displaced}
            yield replace(longlist[best], merged=(best, *displaced), narrower=tuple(covering(displaced)))

    def stands(entry: Proposal) -> bool:
        sure = is_stated(entry.fits.values(), _SURE_IF_COMMON if entry.name in common_points() else _SURE_IF_WRITTEN)
        return (sure or len(entry.fits) >= _WIDELY_MADE) and sum(voices[point] for point in entry.fits) >= 2

    eligible = [position for position, entry in enumerate(longlist) if entry.named and (not many or stands(entry))]
    return list(islice(covering(eligible), max_themes))
