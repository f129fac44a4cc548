"""The flows that events start. Each does only what is new, so a repeated event does no harm."""

from prefect import flow

from consultflow.data.workspace import Workspace
from consultflow.flows import events
from consultflow.flows.analyse import discover, ingest, map_responses
from consultflow.flows.evaluate import evaluate
from consultflow.flows.unattended import Account, unattended
from consultflow.tasks import timetable
from consultflow.tasks.sampling import draw_sample
from consultflow.tasks.steps import step


@flow(name="consultflow-on-close", persist_result=False)
def on_close(workspace: str, input_path: str = "") -> None:
    """Ingest the final export. Map, sample, evaluate and report what is signed off, and draft themes for the rest."""
    with unattended(workspace, "on-close") as account:
        opened = account.workspace
        export = input_path or str(step(timetable.latest_export)(opened))
        account.intake = ingest(export, workspace, unattended=True)
        signed, unsigned = timetable.by_sign_off(opened)
        if signed:
            map_responses(workspace, learn=False, question_ids=signed)
            if drawn := step(_draw_dip_samples)(opened, signed):
                account.notes.append(f"Drew {drawn:,} late answers for the dip test. Review them: consultflow serve")
            if step(timetable.has_reviews)(opened):
                evaluate(workspace)
            _announce_report(account, signed)
        if unsigned:
            discover(workspace, question_ids=unsigned)
            request = f"The themes for {', '.join(unsigned)} need sign-off: consultflow serve --workspace {opened.root}"
            account.announce(events.SIGN_OFF_REQUESTED, request, question_ids=unsigned)
        # Last, so that after a failure the nightly run sends the event again.
        timetable.mark_closed(opened)


@flow(name="consultflow-on-sign-off", persist_result=False)
def on_sign_off(workspace: str, question_id: str = "") -> None:
    """Map one question, or all of them, against the themes in force, and write the report."""
    with unattended(workspace, "on-sign-off") as account:
        signed, unsigned = timetable.by_sign_off(account.workspace)
        # Prefect can fold events that arrive together into one run, so no signed-off question is left to its own.
        waiting = step(timetable.awaiting_mapping)(account.workspace)
        ids = list(dict.fromkeys([question_id, *waiting])) if question_id else signed + unsigned
        map_responses(workspace, question_ids=ids)
        _announce_report(account, ids)


def _announce_report(account: Account, question_ids: list[str]) -> None:
    path = account.workspace.output / "report.html"
    account.announce(events.REPORTED, f"Mapped {', '.join(question_ids)} and wrote {path}", report=str(path))


def _draw_dip_samples(workspace: Workspace, question_ids: list[str]) -> int:
    size = workspace.settings.evaluation.dip_size
    return sum(len(draw_sample(workspace, question_id, "dip", size)) for question_id in question_ids)
