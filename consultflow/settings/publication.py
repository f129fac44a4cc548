"""The [publication] table: what may be shown in published outputs."""

from pydantic import Field

from consultflow.settings.section import Section


class PublicationSettings(Section):
    min_cell: int = Field(10, ge=2)
    """Counts below this are suppressed."""
