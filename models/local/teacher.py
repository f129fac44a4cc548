"""The teacher: an entailment model's verdicts on whether a question's answers make a point."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from consultflow.models.local.entailment import entailment, pair_of
from consultflow.models.local.head import head
from consultflow.models.local.naming.writer import ANSWER_WORDS, lifts

Case = tuple[str, str, str]
"""A text, a name, and the closed answer that came with the text."""

_EMPTY_ANSWER, _USUAL_FOR_EMPTY = "There are several reasons.", -4.0
"""Four in five sound names score under this for the empty answer. Set by reading the default teacher's verdicts."""
_WORTH_A_SECOND_OPINION = -1.5
_VERDICT_WEIGHT, _LIFT_WEIGHT, _USUAL_LIFT = 0.83, 1.45, 0.55
"""From a logistic regression on 1,669 model-labelled pairs of an answer and a discovered name, scaled to keep the
verdicts' mean and spread. With each question held out in turn, and at a bar where 88% of members were true, the two
models found 68% of the true members, and the teacher alone 59%."""


@dataclass(frozen=True)
class Teacher:
    question: str
    model: str
    folder: Path
    writer: str
    """The model that gives a second opinion, or "" for none."""

    @property
    def has_head(self) -> bool:
        """Whether it is the model that the head was fitted on. That one is readier to agree than others are."""
        return self.model == head().model

    def verdicts(self, cases: Sequence[Case]) -> NDArray[np.float64]:
        """For each case, the log odds that the text makes the name's point."""
        verdicts = self._own_verdicts(cases)
        if self.writer and self.has_head:
            short = np.array([len(text.split()) <= ANSWER_WORDS for text, _, _ in cases], bool)
            rows = np.flatnonzero(short & (verdicts >= _WORTH_A_SECOND_OPINION))
            lift = lifts(self.writer, self.question, [cases[row][:2] for row in rows.tolist()], self.folder)
            verdicts[rows] = _VERDICT_WEIGHT * verdicts[rows] + _LIFT_WEIGHT * (lift - _USUAL_LIFT)
        return verdicts

    def readiness(self, names: Sequence[str]) -> NDArray[np.float64]:
        """How much each name's verdicts are inflated. The head finds a vague name in almost any text, and so too a
        name that echoes the question."""
        if not self.has_head:
            return np.zeros(len(names))
        return np.maximum(self._own_verdicts((_EMPTY_ANSWER, name, "") for name in names) - _USUAL_FOR_EMPTY, 0)

    def _own_verdicts(self, cases: Iterable[Case]) -> NDArray[np.float64]:
        return entailment(self.model, [pair_of(self.question, *case) for case in cases], self.folder)
