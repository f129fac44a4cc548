"""The [input] table: how to read the export."""

from consultflow.settings.section import Section


class InputSettings(Section):
    id_column: str | None = None
    """The column that identifies a respondent."""
    questions: tuple[str, ...] = ()
    """The only columns to analyse as free text."""
