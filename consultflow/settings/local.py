"""The [local] table: the local engine's mapper."""

from pydantic import Field

from consultflow.settings.section import Section


class LocalSettings(Section):
    teacher: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    """An entailment model, by name or folder. It judges a sample of responses, and the fast mapper learns from it."""
    teacher_budget: int = Field(1200, ge=0)
    """How many (response, theme) pairs the teacher judges for a question. 0 turns it off, and it is not downloaded."""
