"""Scoring passages against the themes, before any review is taken into account."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from consultflow.data.closed_answers import sign_of
from consultflow.data.records import Passage
from consultflow.models.embedding.embedder import Embedder
from consultflow.models.engine import MappingInputs
from consultflow.models.local import weights
from consultflow.models.local.corrections import Reading
from consultflow.models.local.decision import choose
from consultflow.models.local.features import FeatureSpace, Matrix, Placed
from consultflow.models.local.likeness import Likeness, Wording
from consultflow.models.local.naming.descriptions import without_generated
from consultflow.models.local.naming.verifying import Verifier
from consultflow.models.local.stance import gives_no_reason, takes_a_side
from consultflow.models.local.statements import READ_WHOLE, Statement, statements_of, with_points
from consultflow.models.local.student import Student
from consultflow.settings.local import LocalSettings

_AT_ONCE = 2048
_OTHER_SIDE = 1.0
"""In log odds: the cost of a closed answer opposite to that of all a theme's examples."""
_LIKELY, _UNLIKELY = 2.0, -4.0
_BARE_PENALTY = 2.5
_DWELLING = 0.3
_TWIN_RIVALRY = 3.0
_CHANCE_WEIGHT = 0.55
_BIAS_WEIGHT = 0.25
_CAUTION, _LIKENESS_AGAIN = 1.0, 0.5
"""In log odds. Discovered names are looser than the coders' names that the weights were fitted on, so the default
teacher finds them in answers that have little else in common with them. Set on 30 discovered themes of the example
consultation, against model-written labels, and checked on a Remesh question."""


class Scorer:
    """Fitted on a sample. A passage's reading depends on that sample, and not on what else is read with it."""

    def __init__(
        self,
        inputs: MappingInputs,
        sample: Sequence[Statement],
        embedder: Embedder,
        settings: LocalSettings,
        folder: Path,
        seed: int,
    ) -> None:
        self._question = f"{inputs.context_question} {inputs.question.text}"
        question = inputs.question.text
        answers = {point: statement.context for statement in sample for point in statement.points}
        verifier = Verifier(question, answers, embedder, settings, folder)
        themes, self._sides = _wordings(inputs, verifier)
        self.space = FeatureSpace(sample, [theme.text for theme in themes], embedder, verifier.second, seed)
        self.likeness = Likeness(self.space, themes)
        self.has_codebook = any(theme.origin == "given" for theme in inputs.themes)
        """A given codebook is meant to cover the responses. Without one, many a response rightly has no theme."""
        teacher, names, self.student = verifier.teacher, [theme.name for theme in themes], None
        if settings.teacher_budget:
            alike = self.likeness.log_odds(self.space.sample)
            self.student = Student(teacher, self.space.sample, alike, names, settings.teacher_budget, self.has_codebook)
        fitted = weights.fitted()
        self._taught = fitted.teacher if self.has_codebook else fitted.without_codebook
        self.scale = (self._taught if self.student else fitted.likeness).scale
        self._wary = teacher.has_head and not self.has_codebook

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        split = [with_points(statements_of(passage)) for passage in passages]
        statements = [statement for group in split for statement in group]
        chunks = [self._score(statements[start : start + _AT_ONCE]) for start in range(0, len(statements), _AT_ONCE)]
        ends = np.cumsum([len(group) for group in split])[:-1]
        scores, features = (np.split(np.vstack(part), ends) for part in zip(*chunks, strict=True))
        return [self._reading(*row) for row in zip(passages, split, scores, features, strict=True)]

    def signals(self, placed: Placed) -> Matrix:
        """By statement and theme: the signals of likeness, then any from the teacher."""
        taught = [self.student.signals(placed, self.likeness.log_odds(placed))] if self.student else []
        return np.dstack([self.likeness.signals(placed), *taught])

    def _score(self, statements: Sequence[Statement]) -> tuple[Matrix, Matrix]:
        placed = self.space.place(statements)
        odds = self._log_odds(placed)
        # With the chances among the features, reviews can teach that one theme is mistaken for another.
        # They are centred, or together they would let one review shift every response.
        chances = _CHANCE_WEIGHT * (np.sqrt(expit(odds)) - self._usual_chances)
        return self.scale.scores(odds), np.hstack([placed.features, chances, np.full((len(odds), 1), _BIAS_WEIGHT)])

    @cached_property
    def _usual_chances(self) -> Matrix:
        return np.asarray(np.sqrt(expit(self._log_odds(self.space.sample))).mean(axis=0))

    def _log_odds(self, placed: Placed) -> Matrix:
        if self.student:
            odds = self.scale.log_odds(self.signals(placed) @ self._taught.weights)
            if self._wary:
                odds += _LIKENESS_AGAIN * self.likeness.log_odds(placed) - _CAUTION
            # Twins share their likeness, so only the teacher's preference can part them.
            twins = self.likeness.twins | np.eye(odds.shape[1], dtype=bool)
            odds -= _TWIN_RIVALRY * (np.column_stack([odds[:, row].max(axis=1) for row in twins]) - odds)
        else:
            odds = self.likeness.log_odds(placed)
        sides = np.array([sign_of(statement.context) for statement in placed.statements])
        return np.asarray(odds - _OTHER_SIDE * np.maximum(-np.outer(sides, self._sides), 0))

    def _reading(self, passage: Passage, statements: Sequence[Statement], scores: Matrix, features: Matrix) -> Reading:
        bare = gives_no_reason(passage.text, self._question)
        # "Excellent" can be a theme in itself, where "I agree that…" only borrows a theme's words.
        if bare and takes_a_side(passage.text):
            scores = self.scale.scores(self.scale.log_odds(scores) - _BARE_PENALTY)
        mostly_other = False
        if len(passage.text) > READ_WHOLE:
            covered = [bool(choose(chances)[0]) for chances in expit(self.scale.log_odds(scores))]
            mostly_other = float(np.average(covered, weights=[len(s.text) for s in statements])) < 0.5
        if len(statements) > 1:
            scores = self._weighed_together(scores)
        reserved = [_LIKELY if flag else _UNLIKELY for flag in (mostly_other, bare)]
        return Reading(np.hstack([scores, np.tile(reserved, (len(scores), 1))]), features)

    def _weighed_together(self, scores: Matrix) -> Matrix:
        """Every sentence is another chance to match a theme's words by accident, and people dwell on what they mean.

        So a theme loses a little if the rest of the passage does not bear its strongest statement out.
        """
        odds = self.scale.log_odds(scores)
        usual = logit(expit(odds).mean(axis=0).clip(1e-9, 1 - 1e-9))
        return self.scale.scores(odds - _DWELLING * (odds.max(axis=0) - usual))


def _wordings(inputs: MappingInputs, verifier: Verifier) -> tuple[list[Wording], Matrix]:
    """Each theme with the examples that fit its name as it now stands, and which way their closed answers lean."""
    wordings, sides = [], []
    for theme in inputs.themes:
        shown = inputs.illustrations.get(theme.key, ())
        points = verifier.supporting(theme.name, [passage.text for passage in shown])
        signs = [sign_of(passage.context) for passage, point in zip(shown, points, strict=True) if point]
        wordings.append(Wording(theme.name, without_generated(theme.description), tuple(filter(None, points))))
        sides.append(sum(signs) / (len(signs) + 1))
    return wordings, np.array(sides)
