"""Candidate themes: clusters of the points that responses make.

The costly fit sees a sample. Every point is then placed, and those that fit nowhere get a second look.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from consultflow.data.closed_answers import sign_of
from consultflow.data.records import Passage, Question
from consultflow.models.discovery import consensus, leaning
from consultflow.models.discovery.contrast import Contrast, fit_contrast
from consultflow.models.discovery.points import Points, gather_points
from consultflow.models.discovery.sentence_names import awkwardness
from consultflow.models.discovery.topics import Topic, describe_topics, same_topics
from consultflow.models.embedding.embedder import Embedder, Vectors, unit
from consultflow.models.engine import Candidate, SampledPoint
from consultflow.progress import progress
from consultflow.settings.discovery import DiscoverySettings

Rows = NDArray[np.intp]

METHOD = 3
"""Raise this when clustering changes, so that clusters in the cache are made again."""

_FEWEST_TO_FIT = 60
"""Below this UMAP has too few neighbours to learn from, and every point goes straight to the second look."""
_NEAR_COPY = 0.95
_BELONGS = 0.28
_ALIKE = 0.42
_ALIKE_AMONG_FEW = 0.32
_JOINS = 0.52
_SECOND_LOOK = 4000
_MOST_MINORITIES = 20
_MINORITY_WEIGHT = 3
_DESCRIBED = 400
_EXEMPLARS = 8
_VARIETY = 0.3
_SAMPLED, _SAMPLED_LOOSE = 20, 300
_REPRESENTATIVE = 0.05
"""In cosines: how far a point is preferred as an exemplar for using its cluster's keywords."""
_CHUNK = 8192


@dataclass(frozen=True)
class _Survey:
    """The points, and the means to fetch their vectors a chunk at a time, as all of them may not fit in memory."""

    points: Points
    embedder: Embedder
    contrast: Contrast
    axis: tuple[Vectors, float]

    def texts(self, rows: Rows) -> list[str]:
        return [self.points.texts[row] for row in rows]

    def detail(self, rows: Rows) -> Vectors:
        return self.contrast.detail(self.texts(rows))

    def attitudes(self, rows: Rows) -> Vectors:
        return np.concatenate([leaning.attitudes(self.texts(c), self.embedder, self.axis) for c in _chunks(rows)])

    def along(self, rows: Rows, direction: Vectors) -> Vectors:
        return np.concatenate([self.detail(chunk) @ direction for chunk in _chunks(rows)])


def find_candidates(
    question: Question,
    passages: Sequence[Passage],
    embedder: Embedder,
    settings: DiscoverySettings,
    *,
    seed: int,
    senders: Mapping[str, int] | None = None,
    unquotable: Set[str] = frozenset(),
    with_loose: bool = False,
) -> list[Candidate]:
    """The largest first. `senders` counts who sent each passage; `unquotable` ones are exemplars as a last resort.

    `with_loose` adds a last candidate, of the points that are in no other.
    """
    points = gather_points(passages, senders or {})
    if not points.texts:
        return []
    everything = np.arange(len(points.texts))
    embedder.prepare(points.texts)
    with progress(f"Clustering {question.id}"):
        sample = _without_near_copies(everything[: min(points.sampled, settings.sample_size)], points, embedder)
        contrast = fit_contrast(question.text, [points.texts[row] for row in sample], embedder)
        survey = _Survey(points, embedder, contrast, leaning.attitude_axis(embedder))
        fitted = len(sample) >= _FEWEST_TO_FIT
        main, outliers = _main_clusters(survey, sample, seed) if fitted else ([], everything)
        groups = [*main, *_minorities(survey, outliers, settings.max_themes, alone=not main)]
        groups = [side for group in _merged(survey, groups) for side in _sides(survey, group)]
        topics = describe_topics([survey.texts(group[:_DESCRIBED]) for group in groups])
        found = [_candidate(survey, *each, unquotable, fitted) for each in zip(groups, topics, strict=True)]
        found.sort(key=lambda candidate: (-candidate.weight, candidate.exemplars))
        rest = np.setdiff1d(everything, np.concatenate([everything[:0], *groups]))
        if with_loose and len(rest):
            loose = _candidate(survey, rest, Topic((), (), np.zeros(0, np.float32)), unquotable, fitted, _SAMPLED_LOOSE)
            found.append(replace(loose, loose=True))
    return found


def _chunks(rows: Rows) -> Iterator[Rows]:
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))


def _without_near_copies(rows: Rows, points: Points, embedder: Embedder) -> Rows:
    """Many respellings of one sentence would be the densest cluster of all, and take the place of other views."""
    vectors = embedder.embed([points.texts[row] for row in rows])
    return rows[~np.tril(vectors @ vectors.T > _NEAR_COPY, -1).any(axis=1)]


def _main_clusters(survey: _Survey, sample: Rows, seed: int) -> tuple[list[Rows], Rows]:
    """Cluster the sample, then give every point to its nearest cluster or to the outliers."""
    placed = survey.contrast.place(survey.texts(sample))
    labels = consensus.cluster(survey.texts(sample), placed, seed)
    for _ in range(2):
        labels = (placed @ consensus.centres_of(placed, labels).T).argmax(axis=1)
    centres = consensus.centres_of(placed, labels)
    cores = [_core(survey, sample[labels == label]) for label in np.unique(labels)]
    sums = np.array([survey.detail(core).sum(axis=0) for core in cores])
    home = np.full(len(survey.points.texts), -1)
    for label, core in enumerate(cores):
        home[core] = label if len(core) > 1 else -1
    chosen = []
    for chunk in _chunks(np.arange(len(survey.points.texts))):
        nearest = (survey.contrast.place(survey.texts(chunk)) @ centres.T).argmax(axis=1)
        # The reduced space has no room for a rare subject, so only the full vector shows that a point is out of place.
        # A point is compared with the rest of its cluster, or a small jumble would vouch for itself.
        detail = survey.detail(chunk)
        fit = np.einsum("ij,ij->i", detail, unit(sums[nearest] - detail * (home[chunk] == nearest)[:, None]))
        chosen.append(np.where(fit >= _BELONGS, nearest, -1))
    labels = np.concatenate(chosen)
    groups = [np.flatnonzero(labels == label) for label in range(len(centres))]
    kept = [label for label, group in enumerate(groups) if survey.points.weight(group) >= _MINORITY_WEIGHT]
    return [groups[label] for label in kept], np.flatnonzero(~np.isin(labels, kept))


def _core(survey: _Survey, rows: Rows) -> Rows:
    """A cluster without any tight group on another subject that was too small to be a cluster itself."""
    vectors = survey.detail(rows)
    kept = np.ones(len(rows), bool)
    for group in sorted(_tight_groups(vectors, _ALIKE), key=len)[:-1]:
        if survey.points.weight(rows[group]) >= _MINORITY_WEIGHT:
            kept[group] = False
            kept[group] = (vectors[group] @ unit(vectors[kept].sum(axis=0))).mean() >= _BELONGS
    return rows[kept]


def _tight_groups(vectors: Vectors, alike: float) -> list[Rows]:
    """Average linkage, which unlike HDBSCAN finds a group of three among thousands."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(vectors) < 2:
        return [np.arange(len(vectors))]
    distances = np.maximum(1 - vectors @ vectors.T, 0)[np.tri(len(vectors), k=-1, dtype=bool).T]
    labels = fcluster(linkage(distances, "average"), 1 - alike, "distance")
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _minorities(survey: _Survey, outliers: Rows, max_themes: int, *, alone: bool) -> list[Rows]:
    """Small, tight groups among the outliers. When these are all there is, one voice can make a theme."""
    if not len(outliers):
        return []
    repeated = np.array([survey.points.weight([row]) >= _MINORITY_WEIGHT for row in outliers])
    seen, unseen = np.split(outliers[np.argsort(~repeated, kind="stable")], [_SECOND_LOOK])
    tight = _tight_groups(survey.detail(seen), _ALIKE_AMONG_FEW if alone else _ALIKE)
    groups = sorted((seen[group] for group in tight), key=survey.points.weight, reverse=True)
    if alone:
        groups = groups[: max(2 * max_themes, consensus.MOST_CLUSTERS)]
    else:
        groups = [group for group in groups if survey.points.weight(group) >= _MINORITY_WEIGHT][:_MOST_MINORITIES]
    if not groups or not len(unseen):
        return groups
    centres = unit(np.array([survey.detail(group).mean(axis=0) for group in groups]))
    cosines = survey.along(unseen, centres.T)
    joined = np.where(cosines.max(axis=1) >= _JOINS, cosines.argmax(axis=1), -1)
    return [np.concatenate([group, unseen[joined == n]]) for n, group in enumerate(groups)]


def _merged(survey: _Survey, groups: Sequence[Rows]) -> list[Rows]:
    """Join groups that use the same words to say the same, so that a point is not named several times over."""
    shown = [group[:_DESCRIBED] for group in groups]
    centres = unit(np.array([survey.detail(rows).mean(axis=0) for rows in shown]))
    leanings = np.array([leaning.cluster_leaning(survey.attitudes(rows), survey.points.sides[rows]) for rows in shown])
    alike = same_topics(describe_topics([survey.texts(rows) for rows in shown]), centres, leaning.opposed(leanings))
    return [np.sort(np.concatenate([groups[n] for n in positions])) for positions in alike]


def _sides(survey: _Survey, group: Rows) -> list[Rows]:
    """The group, or its two halves if it holds opposite views of one subject."""
    shown = group[:_DESCRIBED]
    axis = leaning.side_axis(survey.detail(shown), survey.points.sides[shown])
    if axis is None:
        scores = survey.attitudes(group)
        favourable = leaning.by_side_and_tone(scores, survey.points.sides[group])
        favourable = leaning.by_attitude(scores) if favourable is None else favourable
    else:
        favourable = survey.along(group, axis[0]) > axis[1]
    return [group] if favourable is None else [side for side in (group[favourable], group[~favourable]) if len(side)]


def _candidate(
    survey: _Survey, group: Rows, topic: Topic, unquotable: Set[str], fitted: bool, sampled: int = _SAMPLED
) -> Candidate:
    points, shown = survey.points, group[:_DESCRIBED]
    views = [survey.detail(shown), *([survey.contrast.place(survey.texts(shown))] if fitted else [])]
    vectors = unit(np.hstack(views))
    weights = np.array([points.weight([row]) for row in shown], np.float32)
    centre = unit(np.hstack([unit(weights @ view) for view in views]))
    typical = vectors @ centre

    def may_quote(row: int) -> bool:
        return any(passage.key not in unquotable for passage in points.makers[row])

    quotable = np.array([may_quote(row) for row in shown])
    usable = np.flatnonzero(quotable if quotable.any() else ~quotable)
    plain = [_REPRESENTATIVE * (t in topic.representative) - awkwardness(t) for t in survey.texts(shown[usable])]
    merit = typical[usable] + plain
    picked = shown[usable[_varied(vectors[usable], merit)]]
    exemplars = tuple(survey.texts(picked))
    dissent = tuple(survey.texts(picked[points.sides[picked] * (weights @ points.sides[shown]) < 0]))

    # A response that says little else is the clearest example.
    examples = [
        (-(fit + 0.2 * len(points.texts[row]) / len(passage.text)), passage.key)
        for row, fit in zip(shown, typical, strict=True)
        for passage in points.makers[row]
    ]
    passages = points.passages(group)
    members = tuple(dict.fromkeys([*(key for _, key in sorted(examples)), *passages]))
    lean = leaning.cluster_leaning(survey.attitudes(shown), points.sides[shown])
    described = exemplars, topic.keywords, members, centre, _usual_answer(passages), lean, points.weight(group), dissent
    sample = {
        points.texts[row]: SampledPoint(points.makers[row][0].context, points.weight([row]), may_quote(row))
        for row in np.sort(group)[:sampled]
    }
    return Candidate(*described, sample=sample)


def _varied(vectors: Vectors, merit: NDArray[np.floating]) -> list[int]:
    """Maximal marginal relevance: each pick is the best of those unlike the earlier picks."""
    picks = [int(merit.argmax())]
    while len(picks) < _EXEMPLARS:
        likeness = (vectors @ vectors[picks].T).max(axis=1)
        scores = np.where(likeness > _NEAR_COPY, -np.inf, merit - _VARIETY * likeness)
        scores[picks] = -np.inf
        if np.isinf(scores.max()):
            break
        picks.append(int(scores.argmax()))
    return picks


def _usual_answer(passages: Mapping[str, Passage]) -> str:
    """The commonest closed answer, if most gave it or another on the same side."""
    answers = Counter(passage.context for passage in passages.values())
    ((usual, count),) = answers.most_common(1)
    if side := sign_of(usual):
        count = sum(number for answer, number in answers.items() if sign_of(answer) == side)
    return usual if count >= 0.7 * len(passages) else ""
