"""The templates, and the few helpers that they use. Everything is escaped unless it is `Markup`."""

from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from consultflow.data.records import DRAFT_NOTICE, NO_REASON, OTHER, RESERVED
from consultflow.report.phrases import day, percent, plural

_HEADINGS = {
    400: "That could not be done",
    401: "Sign in to continue",
    403: "You cannot do that",
    404: "Page not found",
    405: "Page not found",
    409: "That was not saved",
    413: "That is too much to send",
}


def url(*parts: object, **query: Any) -> str:
    """A path within the app. Empty query values are left out, and a list repeats its name."""
    pairs = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return "/" + "/".join(quote(str(part), safe="") for part in parts) + (f"?{pairs}" if pairs else "")


def _when(moment: datetime) -> str:
    return f"{day(moment)} at {moment:%H:%M} UTC"


_environment = Environment(
    loader=PackageLoader("consultflow.web"),
    autoescape=True,
    undefined=StrictUndefined,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters.update(number="{:,}".format, percent=percent, when=_when, counted=plural)
_environment.globals.update(url=url, OTHER=OTHER, NO_REASON=NO_REASON, RESERVED=RESERVED, DRAFT_NOTICE=DRAFT_NOTICE)


def render(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    defaults = {"person": None, "question": None, "error": None, "done": None}
    return HTMLResponse(_environment.get_template(template).render(defaults | context), status)


def problem_page(status: int, advice: str, **context: Any) -> HTMLResponse:
    heading = _HEADINGS.get(status, "Sorry, there is a problem")
    return render("problem.html", status, heading=heading, advice=advice, status=status, **context)
