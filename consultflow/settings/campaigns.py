"""The [campaigns] table: recognising shared letters."""

from pydantic import Field

from consultflow.settings.section import Section


class CampaignSettings(Section):
    min_size: int = Field(5, ge=2)
    """The fewest respondents who make a campaign."""
