"""The [local] table: the local engine's models."""

from pydantic import Field

from consultflow.settings.section import Section

WRITER = "google/flan-t5-base"


class LocalSettings(Section):
    teacher: str = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
    """An entailment model, by name or folder. It verifies names, and teaches the fast mapper on a sample."""
    teacher_budget: int = Field(1200, ge=0)
    """How many (response, theme) pairs the teacher judges to map a question. 0 leaves the local engine with the
    embedding model alone: the teacher, the second embedder and the writer are neither used nor downloaded."""
    second_embedder: str = "sentence-transformers/sentence-t5-base"
    """A larger sentence-transformers model, by name or folder, that reads the mapper's sample. `""` turns it off."""
    writer: str = WRITER
    """The model that writes the names of discovered themes. consultflow's adapter fits only this one, so give its name
    or a folder with a copy. With `""` it is not downloaded, and themes are named in respondents' words."""
    writer_budget: int = Field(40, ge=1, le=200)
    """How many groups of a question's points the writer names, at first and in each round of refining."""
