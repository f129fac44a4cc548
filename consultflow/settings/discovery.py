"""The [discovery] table: finding candidate themes."""

from pydantic import Field

from consultflow.settings.section import Section


class DiscoverySettings(Section):
    max_themes: int = Field(25, ge=1, le=200)
    """The most themes on a shortlist."""
