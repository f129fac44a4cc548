"""The [publication] table: what may be shown in published outputs."""

from pydantic import Field

from consultflow.settings.section import Section


class PublicationSettings(Section):
    min_cell: int = Field(10, ge=3)
    """Counts below this, other than zero, are suppressed, along with any that would give them away."""
    redact: tuple[str, ...] = ()
    """Names and other words to remove from published quotes and theme wording, whatever their case."""
