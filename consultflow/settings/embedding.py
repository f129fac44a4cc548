"""The [embedding] table: the model that turns text into vectors."""

from consultflow.settings.section import Section


class EmbeddingSettings(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model, by name or folder."""
