"""The interface that both engines offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

from consultflow.data.records import Mapping, Passage, Question, Theme

Vector = Annotated[
    NDArray[np.float32],
    PlainValidator(lambda values: np.asarray(values, np.float32)),
    PlainSerializer(lambda vector: vector.tolist()),
]
"""An array that can be kept in a stage's JSON."""


@dataclass(frozen=True)
class SampledPoint:
    answer: str
    """The closed answer of someone who made it."""
    weight: float
    quotable: bool = True
    """False if everyone who made it refused to be quoted."""


@dataclass(frozen=True)
class Candidate:
    """A cluster of points that may be a theme."""

    exemplars: tuple[str, ...]
    """Varied points from the cluster, the most typical first."""
    keywords: tuple[str, ...]
    members: tuple[str, ...]
    """Keys of the passages that make the point, the best examples first."""
    centre: Vector
    """Comparable only between one question's candidates."""
    context: str = ""
    """The closed answer that most of its members gave, if they lean one way."""
    leaning: float = 0.0
    """From -1, against or critical, to 1, in favour or pleased."""
    weight: float = 1.0
    """How many passages it holds, one that many people sent counting for a few."""
    dissent: tuple[str, ...] = ()
    """The exemplars from the smaller side of the closed question. As a name, one would misstate most members."""
    stands_for: float = 1.0
    """How many passages each member represents, where only a sample was clustered."""
    sample: dict[str, SampledPoint] = field(default_factory=dict, kw_only=True)
    """A fair sample of its points, by their text."""
    round: int = field(default=0, kw_only=True)
    """The round of refining that found it. The first clustering is round 0."""
    loose: bool = field(default=False, kw_only=True)
    """True for the points that are in no cluster. They make no one point, but a name may be true of some."""


@dataclass(frozen=True)
class Proposal:
    """A theme before it has a key, on the longlist or the shortlist."""

    name: str
    description: str
    shares: dict[int, float]
    """The candidates that it covers, by position, with roughly how much of each makes this point."""
    points: tuple[str, ...] = ()
    """Where a candidate held several views: the exemplars that make this one."""
    merged: tuple[int, ...] = ()
    """For a shortlist theme, its positions in the longlist. The default is every entry that shares a candidate."""
    named: bool = True
    """False for the stand-in of a candidate that could not be named, which stays on the longlist."""
    fits: dict[str, float] = field(default_factory=dict)
    """The sampled points that were verified against the name, best first, with how well each fits from 0 to 1."""
    extracted: bool = False
    """Whether the name is copied from a response."""
    narrower: tuple["Proposal", ...] = ()
    """For a shortlist theme, the themes that it displaced. They take its place if it proves untrue of its members."""
    repeated: bool = False
    """Whether a text that many people sent makes its point. A trial reads that text once, or misses it."""

    def size(self, candidates: Sequence[Candidate]) -> float:
        """Roughly how many passages make the point. Clusters overlap, so each passage counts once."""
        weights: dict[str, float] = {}
        for position, share in sorted(self.shares.items(), key=lambda pair: pair[1]):
            weights.update(dict.fromkeys(candidates[position].members, share * candidates[position].stands_for))
        return sum(weights.values())


@dataclass(frozen=True)
class Discovered:
    """What discovery has made of a question so far."""

    candidates: list[Candidate]
    longlist: list[Proposal]
    shortlist: list[Proposal]


@dataclass(frozen=True)
class Example:
    """A reviewed response to learn from."""

    passage: Passage
    themes: tuple[str, ...]
    suggested: tuple[str, ...] | None = None
    """What the engine said, where that is known, so that its mistakes can be found."""
    unseen: tuple[str, ...] = ()
    """Themes that the reviewer was not offered."""


@dataclass(frozen=True)
class MappingInputs:
    """Everything that an engine may use to map one question."""

    question: Question
    themes: tuple[Theme, ...]
    corpus: Sequence[Passage]
    """The question's distinct answers, in key order."""
    examples: Sequence[Example] = ()
    context_question: str = ""
    """The wording of the closed question that a passage's `context` answers."""
    illustrations: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    """Each theme's example responses, by key. A model chose them, perhaps for an earlier wording."""


class Mapper(Protocol):
    """Maps passages for one question. Making one is cheap: models load and fit only in `prepare` or `map`.

    A passage's answer never depends on its own example, so that reviews can score the mapper honestly.
    """

    @property
    def fingerprint(self) -> str:
        """Changes exactly when earlier answers must not be reused. A few new responses do not change it."""

    @property
    def prompt_hash(self) -> str: ...

    @property
    def max_characters(self) -> int | None:
        """Longer responses are given to `map` in parts."""

    def prepare(self) -> None:
        """Do the work that all shards share, and cache it."""

    def map(self, passages: Sequence[Passage], save: Callable[[Sequence[Mapping]], None]) -> None:
        """Pass each finished batch to `save`, failures included. Raise `EndpointError` when it is futile to go on."""


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def model(self) -> str: ...

    @property
    def discovery_fingerprint(self) -> str:
        """Changes when `label` or `condense` would answer differently."""

    @property
    def reads_loose(self) -> bool:
        """Whether `label` can use the points that are in no cluster."""

    def label(self, question: Question, candidates: Sequence[Candidate]) -> list[Proposal]:
        """The longlist: a name and a description for each point that the candidates make."""

    def condense(
        self, question: Question, candidates: Sequence[Candidate], longlist: Sequence[Proposal], max_themes: int
    ) -> list[Proposal]:
        """The shortlist."""

    def mapper(self, inputs: MappingInputs) -> Mapper: ...
