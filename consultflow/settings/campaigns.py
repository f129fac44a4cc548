"""The [campaigns] table: recognising shared letters."""

from pydantic import Field

from consultflow.settings.section import Section


class CampaignSettings(Section):
    min_size: int = Field(5, ge=2)
    """The fewest respondents who make a campaign."""
    min_words: int = Field(12, ge=6)
    """The fewest words in a shared letter. Shorter answers are often the same by chance."""
