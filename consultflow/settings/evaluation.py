"""The [evaluation] table: thresholds, margins and gates."""

from pydantic import Field

from consultflow.settings.section import Section


class EvaluationSettings(Section):
    rank_threshold: float = Field(0.05, ge=0, le=1)
    """The share a theme needs to count in rank movement."""
