"""Proposing names from what people wrote: their points as the writer restates them, or their own sentences."""

from collections.abc import Sequence
from importlib.resources import files

from consultflow.models.discovery.sentence_names import as_name, awkwardness, discreet
from consultflow.models.engine import Candidate
from consultflow.models.local.naming.form import NameForm, is_copied
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.naming.writer import write

_FROM_A_CLUSTER = 3
_FROM_A_GROUP = 2
_SHOWN_WORDS = 30
_QUESTION_WORDS = 40


def extracted_names(candidate: Candidate) -> list[str]:
    """The cluster's plainest sentences, tidied."""
    points = [point for point in candidate.exemplars if point not in candidate.dissent] or candidate.exemplars
    return list(dict.fromkeys(map(as_name, sorted(points, key=awkwardness)[:_FROM_A_CLUSTER])))


def written_names(groups: Sequence[Sequence[str]], verifier: Verifier) -> list[str]:
    """For each group, the restatements that have the form of a name and lie nearest to its middle.

    A small model can restate one point truly, where it would invent a summary of several. It is apt to copy the
    question, so it reads the central point and the plainest other without it. But a fragment needs the question, so
    it reads the central point again with it.
    """
    shown = [point for first, *others in groups for point in (first, *sorted(others, key=awkwardness)[:1])]
    alone = _restated(shown, "", verifier)
    heading = f"Question: {_clipped(verifier.question, _QUESTION_WORDS)}\n\n"
    asked = _restated([group[0] for group in groups], heading, verifier)
    form, names = NameForm(verifier.question, verifier.answers), []
    for group in groups:
        written = {reading[point]: point for reading in (alone, asked) for point in group if point in reading}
        sound = [name for name, point in written.items() if form.suits(name, point)]
        if sound := [name for name in sound if not is_copied(name, verifier.points)]:
            nearness = verifier.embed(sound) @ verifier.embed(group).sum(axis=0)
            names += [sound[row] for row in (-nearness).argsort(kind="stable")[:_FROM_A_GROUP]]
    return names


def _restated(points: Sequence[str], heading: str, verifier: Verifier) -> dict[str, str]:
    examples = files(__package__).joinpath("prompts", "restate.txt").read_text(encoding="utf-8")
    prompts = {point: f" {_clipped(point, _SHOWN_WORDS)}\nThey say that" for point in points}
    written = write(verifier.settings.writer, f"{examples}{heading}Answer:", list(prompts.values()), verifier.folder)
    return dict(zip(prompts, map(as_name, written), strict=True))


def _clipped(text: str, words: int) -> str:
    return " ".join(discreet(text).split()[:words])[: 10 * words]
