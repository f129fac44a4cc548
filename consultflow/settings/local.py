"""The [local] table: the local engine's mapper."""

from consultflow.settings.section import Section


class LocalSettings(Section):
    pass
