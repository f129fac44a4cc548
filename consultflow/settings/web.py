"""The [web] table: serving the app to a team."""

from consultflow.settings.section import Section


class WebSettings(Section):
    pass
