"""The local engine's longlist: the verified names, and a stand-in for each cluster that none of them covers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress, islice

import numpy as np

from consultflow.models.discovery.leaning import opposed
from consultflow.models.engine import Candidate, Proposal
from consultflow.models.local.naming.choosing import coverage, shared, voices_of
from consultflow.models.local.naming.common_points import nearest_common_points
from consultflow.models.local.naming.descriptions import describe
from consultflow.models.local.naming.groups import choose_groups
from consultflow.models.local.naming.proposing import extracted_names, written_names
from consultflow.models.local.naming.verifying import FITS_PLAINLY, Caught, Verifier, is_stated
from consultflow.models.text.language import is_english

_SAME_POINTS = 0.8
"""A name adds nothing to the longlist when a better one has this much of what it catches."""
_SAME_CLUSTER = 0.38
"""The cosine between centres at which two clusters make one point. Set on the ArgKP training set and the first NHS
question."""
_SPEAKS_FOR = 0.25
"""The cosine between a name and its cluster's middle point, below which it does not speak for the cluster. Short
remarks with no subject, such as "Please don't", reach about 0.2 with each other."""
_COVERED = 0.25
"""A cluster needs no stand-in when this much of it fits a name."""
_REPEATED = 4
"""The weight of a text that eight people sent."""
_FEWEST_TO_SUM_UP = 20
"""With fewer points there is little to sum up, and each answer can speak for itself."""


def make_longlist(
    candidates: Sequence[Candidate], verifier_for: Callable[[dict[str, str]], Verifier]
) -> list[Proposal]:
    """Best first. `verifier_for` makes a verifier from a sample of points."""
    voices = voices_of(candidates)
    verifier = verifier_for(_answers(candidates))
    # The writer and the teacher read English.
    verified = bool(verifier.settings.teacher_budget) and is_english(verifier.points)
    offers = _offers(candidates, verifier_for) if verified and len(voices) >= _FEWEST_TO_SUM_UP else ()
    caught = {name: fits for names in offers for name, fits in _verified(names, verifier).items()}
    caught = verifier.with_implied(_distinct(caught, voices)) if caught else {}
    caught = caught or _distinct(_by_clusters([c for c in candidates if not c.loose] or candidates, verifier), voices)

    sentences = {name for candidate in candidates for name in extracted_names(candidate)}
    longlist = [_proposal(name, fits, candidates, extracted=name in sentences) for name, fits in caught.items()]
    for position, candidate in enumerate(candidates):
        if not candidate.loose and all(entry.shares.get(position, 0) < _COVERED for entry in longlist):
            name = extracted_names(candidate)[0]
            description = describe(name, candidate.keywords, list(candidate.sample), written=False)
            if name.casefold() not in {entry.name.casefold() for entry in longlist}:
                longlist.append(Proposal(name, description, {position: 1.0}, named=False, extracted=True))
    return longlist


def _answers(candidates: Sequence[Candidate]) -> dict[str, str]:
    return {text: point.answer for candidate in candidates for text, point in candidate.sample.items()}


def _distinct(caught: Caught, voices: Mapping[str, float]) -> Caught:
    """Best first, and without the names that catch little more than a better one does."""
    kept: Caught = {}
    for name in sorted(caught, key=lambda name: -coverage(name, caught[name], voices)):
        if all(shared(caught[name], better, voices) < _SAME_POINTS for better in kept.values()):
            kept[name] = caught[name]
    return kept


def _verified(offered: Sequence[str], verifier: Verifier) -> Caught:
    """The names that some points state outright, each with every point that fits it."""
    names = list({name.casefold(): name for name in offered}.values())
    caught = dict(zip(names, verifier.catches(names), strict=True)) if names else {}
    return {name: fits for name, fits in caught.items() if is_stated(fits.values())}


def _by_clusters(candidates: Sequence[Candidate], verifier: Verifier) -> Caught:
    """Where names cannot be verified, a cluster's best sentence speaks for it and for close ones on its side."""
    centres = np.array([candidate.centre for candidate in candidates])
    close = (centres @ centres.T >= _SAME_CLUSTER) & ~opposed(np.array([c.leaning for c in candidates]))
    caught: Caught = {}
    for candidate, others in zip(candidates, close, strict=True):
        name = extracted_names(candidate)[0]
        points = [*candidate.sample, *(point for other in compress(candidates, others) for point in other.sample)]
        cosines = verifier.embed(points) @ verifier.embed([name])[0]
        if np.median(cosines[: len(candidate.sample)]) >= _SPEAKS_FOR:
            caught.setdefault(name, {points[n]: round(0.9 + cosines[n].item() / 10, 3) for n in np.argsort(-cosines)})
    return caught


def _offers(candidates: Sequence[Candidate], verifier_for: Callable[[dict[str, str]], Verifier]) -> Iterator[list[str]]:
    """Lists of names to verify. Each round's clusters are named apart, so that refining repeats none of the work."""
    tried: set[str] = set()
    for number in dict.fromkeys(candidate.round for candidate in candidates):
        own = [candidate for candidate in candidates if candidate.round == number]
        verifier = verifier_for(_answers(own))
        if verifier.settings.writer:
            yield written_names(list(islice(choose_groups(own, verifier), verifier.settings.writer_budget)), verifier)
        else:
            yield [name for candidate in own for name in extracted_names(candidate)]
        yield (common := nearest_common_points(verifier, tried))
        tried.update(common)


def _proposal(name: str, fits: dict[str, float], candidates: Sequence[Candidate], *, extracted: bool) -> Proposal:
    shares = {n: sum(point in fits for point in c.sample) / len(c.sample) for n, c in enumerate(candidates)}
    shares = {position: shares[position] for position in sorted(shares, key=lambda n: -shares[n]) if shares[position]}
    keywords = [word for position in shares for word in candidates[position].keywords]
    description = describe(name, keywords, list(fits), written=not extracted)
    plain = (point for c in candidates for text, point in c.sample.items() if fits.get(text, 0) >= FITS_PLAINLY)
    repeated = any(point.weight >= _REPEATED for point in plain)
    return Proposal(name, description, shares, fits=fits, extracted=extracted, repeated=repeated)
