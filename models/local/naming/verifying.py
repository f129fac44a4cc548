"""Verifying a name: which of a question's points, from any cluster, really make the point that it states."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge

from consultflow.models.embedding.embedder import Embedder, unit
from consultflow.models.local.head import USUAL_COSINE, head
from consultflow.models.local.meanings import Meanings, second_embedder
from consultflow.models.local.teacher import Teacher
from consultflow.models.text.splitting import split_points
from consultflow.settings.local import LocalSettings

Matrix = NDArray[np.float64]
Caught = dict[str, dict[str, float]]
"""Names, each with the points that fit it and how well."""

FITS = 0.5
"""A point with this fit or more makes the name's point."""
FITS_PLAINLY = 0.62
_FITS_OUTRIGHT, _STATED_BY = 0.7, 2
"""Of 780 model-labelled names from 22 tuning questions, about 70% were true and fit to publish where the second-best
point had this fit, and under 30% elsewhere. Shared words added little to that test."""
_SPREAD = 2
"""The default teacher is readier than others. Its log odds are divided by this, so that a sure verdict stands apart
from a likely one. Set by reading its verdicts on the example consultation."""

_UNTAUGHT_COSINE, _COSINE_WEIGHT = 0.33, 8.5
"""The cosine at which a point fits without the teacher, and its weight in log odds. Set on benchmarks/written."""
_LEAST_COSINE = 0.04
"""A point further from a name than this seldom fits it, and is not worth the teacher's time."""
_SECOND_SHARE = 0.7
_FITTING_COSINE, _FEEDBACK_NOISE = 0.6, 1.0
"""For finding a name's points: the second embedder's weight, and how verdicts so far move the search. With these and
`search_vectors`, a name's first 12 points held 78% of those they could on benchmarks/written, against 64% without."""

_STEPS = (2, 4, 5, 6)
"""A name is judged against this many more points at each step, and goes on only while enough of the last step fit."""
_GOES_ON, _NEARLY_FITS = 0.25, 0.4
"""A near miss is enough at the first step, since the nearest points of all often share only the name's words."""
_TYPICAL_ENOUGH = 0.4
_CHECKED = 12
_LEAST_FITTING = 0.4
"""About four in five true members pass the verifier, so this is a theme of which half are true."""
_RIVALS, _MAY_IMPLY, _MANY_POINTS = 4, 0.2, 10
"""A name is checked for making the point of this many of its nearest names, down to this cosine, if they have so many
points that the search may have missed some."""
_SAME_WORDING, _SAME_FINDS = 0.45, 0.6
"""The search for a name's points stops if it is this close to a better name, which has found this much of them too."""


class Verifier:
    """Judges by meaning and by the teacher, or by meaning alone where the teacher is turned off."""

    def __init__(
        self, question: str, answers: Mapping[str, str], embedder: Embedder, settings: LocalSettings, folder: Path
    ) -> None:
        """`answers` has a sample of the question's points, each with the closed answer of someone who made it."""
        self.answers, points = answers, list(answers)
        self.question, self.points, self.settings, self.folder = question, points, settings, folder
        self.teacher = Teacher(question, settings.teacher, folder)
        self.first = Meanings(embedder, question, points)
        self.second = Meanings(second_embedder(embedder, settings, points), question, points)

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Unit rows whose cosines are the mean of the two embedders'."""
        return unit(np.hstack([self.first.embed(texts), self.second.embed(texts)]))

    def search_vectors(self, names: Sequence[str]) -> tuple[Matrix, Matrix]:
        """Unit rows for the names and for the sample's points, without what the names have in common.

        Names share a subject and a formal style. Left in, those draw every name to the same few points.
        """
        parts = []
        for meanings, share in ((self.first, 1 - _SECOND_SHARE), (self.second, _SECOND_SHARE)):
            vectors = meanings.embed([*names, *self.points])
            common = unit(vectors[: len(names)].sum(axis=0, keepdims=True))
            parts.append(np.sqrt(share) * unit(vectors - (1 - 1 / len(names)) * (vectors @ common.T) @ common))
        sought, sample = np.split(np.hstack(parts), [len(names)])
        return sought, sample

    def catches(self, names: Sequence[str]) -> list[dict[str, float]]:
        """For each name, the sample's points that fit it, best first, and how well from 0 to 1."""
        points, (sought, vectors) = self.points, self.search_vectors(names)
        nearness, cosines = sought @ vectors.T, self.embed(names) @ self.embed(points).T
        fits = np.full_like(cosines, np.nan)
        going, unexhausted = np.arange(len(names)), np.arange(0)
        for size in _STEPS:
            size = min(size, int(np.isnan(fits[going]).sum(axis=1).max(initial=0)))
            if not size:
                break
            step = np.array([_likeliest(nearness[row], fits[row], vectors)[:size] for row in going])
            rows, columns = np.repeat(going, size), step.ravel()
            fits[rows, columns] = self._fits(
                [points[column] for column in columns.tolist()],
                [names[row] for row in rows.tolist()],
                cosines[rows, columns],
            )
            last = fits[going[:, None], step]
            going, unexhausted = (
                going[(last >= (_NEARLY_FITS if size == _STEPS[0] else FITS)).mean(axis=1) >= _GOES_ON],
                going[np.median(last, 1) >= FITS_PLAINLY],
            )
            if size > _STEPS[0]:
                going = _worth_going_on(going, np.nan_to_num(fits), sought)
                unexhausted = np.intersect1d(unexhausted, going)
        for row in unexhausted:
            unjudged = np.isnan(fits[row])
            fits[row, unjudged] = FITS_PLAINLY * _like_most(vectors[fits[row] >= FITS_PLAINLY], vectors[unjudged])
        return [
            {points[n]: round(float(own[n]), 3) for n in np.argsort(-own, kind="stable") if own[n] >= FITS}
            for own in fits
        ]

    def with_implied(self, caught: Caught) -> Caught:
        """Give each name the points of the names that make its point too.

        A name is judged only against its nearest points, so in a large question two wordings of one point can have
        none in common. Both would then be chosen, and would share the members out. These points only just fit,
        or a vague name would outrank every exact one under it.
        """
        names = list(caught)
        sought, _ = self.search_vectors(names)
        closeness = sought @ sought.T - np.eye(len(names))
        nearest = np.argsort(-closeness, axis=1, kind="stable")[:, :_RIVALS]
        couples = [
            (n, m)
            for n, row in enumerate(nearest.tolist())
            for m in row
            if closeness[n, m] >= _MAY_IMPLY and len(caught[names[m]]) >= _MANY_POINTS
        ]
        sureness = self._fits(
            [f"{names[n]}." for n, _ in couples],
            [names[m] for _, m in couples],
            np.array([closeness[c] for c in couples]),
        )
        joined = {name: dict(fits) for name, fits in caught.items()}
        for (narrow, broad), sure in zip(couples, sureness, strict=True):
            for point, fit in caught[names[narrow]].items() if sure >= FITS_PLAINLY else ():
                joined[names[broad]].setdefault(point, min(fit, FITS_PLAINLY))
        return joined

    def supporting(self, name: str, texts: Sequence[str]) -> list[str | None]:
        """For each text, its nearest point to the name if that fits it, and otherwise None."""
        split = [split_points(text) or [text] for text in texts]
        every = [point for own in split for point in own]
        nearness = dict(zip(every, self.first.embed(every) @ self.first.embed([name])[0], strict=True))
        points = [max(own, key=nearness.__getitem__) for own in split]
        fits = self._fits(points, [name] * len(points), self.embed(points) @ self.embed([name])[0])
        return [point if fit >= FITS else None for point, fit in zip(points, fits, strict=True)]

    def misfit(self, name: str, members: Sequence[str]) -> tuple[int, int] | None:
        """If too few of a theme's first members make the point that its name states: how many do, of how many."""
        points = self.supporting(name, members[:_CHECKED])
        fitting = sum(point is not None for point in points)
        return (fitting, len(points)) if fitting < _LEAST_FITTING * len(points) else None

    def _fits(self, points: Sequence[str], names: Sequence[str], cosines: Matrix) -> Matrix:
        if not self.settings.teacher_budget:
            return np.asarray(expit(_COSINE_WEIGHT * (cosines - _UNTAUGHT_COSINE)))
        near, verdicts = np.flatnonzero(cosines >= _LEAST_COSINE), np.full(len(points), -np.inf)
        cases = [(points[n], names[n], self.answers.get(points[n], "")) for n in near.tolist()]
        verdicts[near] = self.teacher.verdicts(cases)
        odds = verdicts + head().cosine_weight * (cosines - USUAL_COSINE)
        odds /= _SPREAD if self.teacher.has_head else 1
        # A vague name is true of points that have little else in common with it, so a distant point only just fits.
        return np.asarray(expit(np.minimum(odds, _COSINE_WEIGHT * (cosines - _LEAST_COSINE))))


def is_stated(fits: Iterable[float], least: float = _FITS_OUTRIGHT) -> bool:
    """Whether the points that fit a name best say just what it says.

    The teacher half accepts a name with a part that nobody said. It finds that "Our shops are struggling" probably
    fits "High business rates are forcing shops to close", but it is never sure.
    """
    return min(nlargest(_STATED_BY, (fit for fit in fits if fit >= FITS)), default=0) >= least


def _worth_going_on(rows: NDArray[np.intp], fits: Matrix, sought: Matrix) -> NDArray[np.intp]:
    """The names that some points state outright, less those that only reword a better one."""
    kept: list[int] = []
    found = fits >= FITS
    for row in sorted(rows.tolist(), key=lambda row: -np.square(fits[row] - FITS).sum(where=found[row])):
        rewords = (sought[kept] @ sought[row] >= _SAME_WORDING) & (
            found[kept][:, found[row]].mean(axis=1) >= _SAME_FINDS
        )
        if is_stated(fits[row]) and not rewords.any():
            kept.append(row)
    return np.array(sorted(kept), np.intp)


def _likeliest(nearness: Matrix, fits: Matrix, vectors: Matrix) -> NDArray[np.intp]:
    """The points not yet judged against a name: first those near it and near the points that were found to fit."""
    judged = ~np.isnan(fits)
    if judged.any():
        surprises, known = _FITTING_COSINE * fits[judged] - nearness[judged], vectors[judged]
        ridge = KernelRidge(_FEEDBACK_NOISE).fit(known, surprises - surprises.mean())
        nearness = nearness + ridge.predict(vectors)
    order = np.argsort(-nearness, kind="stable")
    return order[~judged[order]]


def _like_most(verified: Matrix, others: Matrix) -> NDArray[np.bool_]:
    """Which other points are as typical of the verified ones as most of those are. This sizes a large theme."""
    total = verified.sum(axis=0)
    typical = np.einsum("ij,ij->i", verified, unit(total - verified))
    return np.asarray(others @ unit(total) >= np.quantile(typical, _TYPICAL_ENOUGH))
