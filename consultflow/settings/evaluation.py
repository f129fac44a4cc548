"""The [evaluation] table: thresholds, margins and gates."""

from datetime import date, datetime

from pydantic import Field, field_validator

from consultflow.settings.section import Section


class EvaluationSettings(Section):
    rank_threshold: float = Field(0.05, ge=0, le=1)
    """The share a theme needs to count in rank movement."""
    count_reserved: bool = False
    """Count OTHER and NO_REASON as themes in F1, the identical rate and ranks."""
    resamples: int = Field(1000, ge=100, le=100_000)
    """Bootstrap resamples behind each interval."""
    groups: tuple[str, ...] = ()
    """The columns to check for equal treatment. The default is every demographic column."""
    min_group: int = Field(30, ge=2)
    """A group with fewer reviewed respondents is flagged as small and gets no verdict."""
    equality_margin: float = Field(0.05, gt=0, lt=1)
    """The gap between groups, in F1, change rate or OTHER rate, that is large enough to matter."""
    margin: float = Field(0.05, gt=0, lt=0.5)
    """Review until every corrected share is known to within about this much either way."""
    dip_size: int = Field(200, ge=1)
    """The late responses per question that the dip test draws."""
    dip_margin: float = Field(0.1, gt=0, lt=1)
    """The fall in F1, or rise in the reviewers' OTHER rate, that fails the dip test."""
    dip_after: datetime | date | None = None
    """Responses submitted after this time, or this day (UTC), are late. The default is those ingested after the themes
    were made."""
    min_f1: float | None = Field(None, ge=0, le=1)
    """A gate: `evaluate` fails with exit code 4 when overall F1 is lower."""
    max_rank_move: float | None = Field(None, ge=0)
    """A gate: `evaluate` fails with exit code 4 when a theme moves more places than this."""

    @field_validator("dip_after", mode="before")
    @classmethod
    def _iso_only(cls, value: object) -> object:
        """Pydantic would read a day as its midnight, and 20260630 as seconds since 1970. Empty text clears it."""
        if not isinstance(value, str | int):
            return value
        text = str(value).strip()
        try:
            return (date if len(text) <= 10 else datetime).fromisoformat(text) if text else None
        except ValueError:
            raise ValueError("write a day as 2026-06-30, or a time as 2026-06-30T17:00+01:00") from None
