"""The teacher: an entailment model's verdicts on whether a question's answers make a point."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from consultflow.models.local.entailment import entailment, pair_of
from consultflow.models.local.head import head


@dataclass(frozen=True)
class Teacher:
    question: str
    model: str
    folder: Path

    @property
    def has_head(self) -> bool:
        """Whether it is the model that the head was fitted on."""
        return self.model == head().model

    def verdicts(self, cases: Iterable[tuple[str, str, str]]) -> NDArray[np.float64]:
        """For each text, name and closed answer, the log odds that the text makes the name's point."""
        return entailment(self.model, [pair_of(self.question, *case) for case in cases], self.folder)
