"""Proposing names from what people wrote: the writer's names for groups of their points, or their own sentences."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from consultflow.models.discovery.sentence_names import as_name, awkwardness
from consultflow.models.engine import Candidate
from consultflow.models.local.naming.form import NameForm
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.naming.writer import likelihoods, prompt_of, write

_FROM_A_CLUSTER = 3
_FROM_A_GROUP = 2
_NEAREST, _LEAST_LIKELIHOOD = 3, -1.35
"""Of 111 model-labelled names that the teacher passed on five tuning questions, 21% were true and fit to publish below
this likelihood, and 54% above it."""


def extracted_names(candidate: Candidate) -> list[str]:
    """The cluster's plainest sentences, tidied."""
    points = [point for point in candidate.exemplars if point not in candidate.dissent] or candidate.exemplars
    return list(dict.fromkeys(map(as_name, sorted(points, key=awkwardness)[:_FROM_A_CLUSTER])))


def written_names(groups: Sequence[Sequence[str]], verifier: Verifier) -> list[str]:
    """For each group, the writer's likeliest sentences that have the form of a name, if people bear them out."""
    form, prompts = NameForm(verifier.question, verifier.answers), [prompt_of(verifier.question, g) for g in groups]
    names: list[str] = []
    for group, written in zip(groups, write(verifier.settings.writer, prompts, verifier.folder), strict=True):
        tidied = dict.fromkeys(form.without_guesses(as_name(name), group) for name in written)
        names += [name for name in tidied if form.suits(name, group[0])][:_FROM_A_GROUP]
    return _borne_out(list(dict.fromkeys(names)), verifier) if names else []


def _borne_out(names: Sequence[str], verifier: Verifier) -> list[str]:
    """The names that the writer might give to each of their nearest points alone.

    From a mixed group it can splice parts of different answers into a point that nobody made, which the teacher then
    half accepts for each part.
    """
    sought, points = verifier.search_vectors(names)
    nearest = np.argsort(-sought @ points.T, axis=1, kind="stable")[:, :_NEAREST]
    prompts = [[prompt_of(verifier.question, [verifier.points[n]]) for n in row] for row in nearest.tolist()]
    pairs = [(prompt, name) for name, own in zip(names, prompts, strict=True) for prompt in own]
    scores = likelihoods(verifier.settings.writer, pairs, verifier.folder).reshape(nearest.shape)
    return list(compress(names, scores.mean(axis=1) >= _LEAST_LIKELIHOOD))
