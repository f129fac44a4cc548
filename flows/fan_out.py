"""Running one stage for every question, so that a question that fails does not stop the others."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict

from consultflow.data.records import now
from consultflow.data.store import usage
from consultflow.data.workspace import Workspace
from consultflow.errors import ConsultflowError
from consultflow.tasks.tracking import Run

Failures = dict[str, ConsultflowError]


def for_each(
    workspace: Workspace, run: Run, stage: str, question_ids: Iterable[str], work: Callable[[str, Run], None]
) -> Failures:
    """Call `work` with each question and its MLflow run, log the time and tokens taken, and collect what fails."""
    failures: Failures = {}
    for question_id in question_ids:
        since, started = now(), time.perf_counter()
        try:
            with run.child(question_id) as child:
                try:
                    work(question_id, child)
                finally:
                    spent = asdict(usage.totals(workspace.store, question_id, since))
                    figures = spent | {"seconds": time.perf_counter() - started}
                    child.log(metrics={f"{stage}.{name}": value for name, value in figures.items()})
        except ConsultflowError as error:
            failures[question_id] = error
    return failures


def raise_for(failures: Mapping[str, ConsultflowError]) -> None:
    """Raise one error for them all, each cause said once. Bad settings outrank unfinished work."""
    if not failures:
        return
    causes: dict[str, list[str]] = {}
    for question_id, error in failures.items():
        causes.setdefault(str(error), []).append(question_id)
    kind = type(min(failures.values(), key=lambda error: error.exit_code))
    raise kind("\n".join(f"{', '.join(ids)}: {cause}" for cause, ids in causes.items()))
