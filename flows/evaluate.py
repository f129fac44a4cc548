"""Scoring a workspace's mappings against its reviews."""

from typing import Any

from prefect import flow

from consultflow.evaluation.gates import enforce
from consultflow.flows.analyse import working_on
from consultflow.progress import progress
from consultflow.tasks.evaluation import evaluate_workspace, result_path, save_json, settings_with
from consultflow.tasks.evaluation_tracking import log_evaluation
from consultflow.tasks.outputs import write_outputs
from consultflow.tasks.steps import step


@flow(name="consultflow-evaluate", persist_result=False)
def evaluate(workspace: str, options: dict[str, Any] | None = None) -> dict[str, Any]:
    """Evaluate, log to MLflow and refresh the outputs; then fail if a gate does.

    `options` are [evaluation] settings for this run alone. The report keeps to the workspace's own.
    """
    with working_on(workspace, "evaluate") as (opened, run):
        settings = settings_with(opened.settings, options or {})
        with progress("Evaluating"):
            result = step(evaluate_workspace)(opened, settings)
        save_json(result, result_path(opened, "evaluation"))
        log_evaluation(run, result)
        step(write_outputs)(opened)
        enforce(result)
    return result
