"""The [operations] table: unattended and scaled-out runs."""

from consultflow.settings.section import Section


class OperationsSettings(Section):
    pass
