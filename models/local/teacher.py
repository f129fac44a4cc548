"""The teacher: an entailment model's verdicts on whether a question's answers make a point."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from consultflow.models.local.entailment import entailment, pair_of
from consultflow.models.local.head import head

_EMPTY_ANSWER, _USUAL_FOR_EMPTY = "There are several reasons.", -4.0
"""Four in five sound names score under this for the empty answer. Set by reading the default teacher's verdicts."""


@dataclass(frozen=True)
class Teacher:
    question: str
    model: str
    folder: Path

    @property
    def has_head(self) -> bool:
        """Whether it is the model that the head was fitted on. That one is readier to agree than others are."""
        return self.model == head().model

    def verdicts(self, cases: Iterable[tuple[str, str, str]]) -> NDArray[np.float64]:
        """For each text, name and closed answer, the log odds that the text makes the name's point."""
        return entailment(self.model, [pair_of(self.question, *case) for case in cases], self.folder)

    def readiness(self, names: Sequence[str]) -> NDArray[np.float64]:
        """How much each name's verdicts are inflated. The head finds a vague name in almost any text, and so too a
        name that echoes the question."""
        if not self.has_head:
            return np.zeros(len(names))
        return np.maximum(self.verdicts((_EMPTY_ANSWER, name, "") for name in names) - _USUAL_FOR_EMPTY, 0)
