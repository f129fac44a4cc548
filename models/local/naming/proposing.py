"""Proposing names from what people wrote: the writer's names for groups of their points, or their own sentences."""

from collections.abc import Sequence

from consultflow.models.discovery.sentence_names import as_name, awkwardness
from consultflow.models.engine import Candidate
from consultflow.models.local.naming.form import NameForm
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.naming.writer import prompt_of, write

_FROM_A_CLUSTER = 3
_FROM_A_GROUP = 2


def extracted_names(candidate: Candidate) -> list[str]:
    """The cluster's plainest sentences, tidied."""
    points = [point for point in candidate.exemplars if point not in candidate.dissent] or candidate.exemplars
    return list(dict.fromkeys(map(as_name, sorted(points, key=awkwardness)[:_FROM_A_CLUSTER])))


def written_names(groups: Sequence[Sequence[str]], verifier: Verifier) -> list[str]:
    """For each group, the writer's likeliest sentences that have the form of a name."""
    form, prompts = NameForm(verifier.question, verifier.answers), [prompt_of(verifier.question, g) for g in groups]
    names: list[str] = []
    for group, written in zip(groups, write(verifier.settings.writer, prompts, verifier.folder), strict=True):
        tidied = dict.fromkeys(form.without_guessed_people(as_name(name), group) for name in written)
        names += [name for name in tidied if form.suits(name, group[0])][:_FROM_A_GROUP]
    return names
