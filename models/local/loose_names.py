"""Allowing for discovered names, which are looser than the coders' names that the mapper's weights were fitted on.

The constants are in log odds. They were set on 96 discovered themes, against model-written labels for 1,600 responses:
the example consultation, an ArgKP and an NHS tuning question, and a Polis conversation.
"""

import numpy as np

from consultflow.models.local.features import Matrix

_CAUTION = 0.6
_READINESS = 0.8
_STEADYING = 0.4
_SIZE, _USUAL_SHARE, _SMALLEST_SHARE, _LARGEST_SHARE = 0.6, 0.04, 0.01, 0.25


class LooseNames:
    """`taught` always has the teacher's two signals for each statement and theme: its verdict, then the estimate."""

    def __init__(self, readiness: Matrix, sample_odds: Matrix, sample_taught: Matrix) -> None:
        self._offsets = -_CAUTION - _READINESS * readiness
        shares = (self.adjust(sample_odds, sample_taught) > 0).mean(axis=0)
        # The teacher errs about as often for every theme. A rare one would be mostly errors at the bar that suits a
        # common one.
        self._offsets += _SIZE * np.log(np.minimum(shares + _SMALLEST_SHARE, _LARGEST_SHARE) / _USUAL_SHARE)

    def adjust(self, odds: Matrix, taught: Matrix) -> Matrix:
        """A verdict counts for less where those on similar statements disagree with it."""
        return np.asarray(odds + self._offsets + _STEADYING * (taught[..., 1] - taught[..., 0]))
