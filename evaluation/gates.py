"""Thresholds that fail a scheduled run."""

from consultflow.errors import ConsultflowError
from consultflow.evaluation.dip import FAIL
from consultflow.evaluation.figures import Figures, Undefined
from consultflow.settings.evaluation import EvaluationSettings


class GateError(ConsultflowError):
    """The evaluation finished and was saved, but its result is below the standard that was set."""

    exit_code = 4


def gates(result: Figures, settings: EvaluationSettings) -> list[Figures]:
    """Each gate that is set. A figure that is undefined, or rests on simulated reviews, never passes."""
    checked = []
    for name, figure, sign in (("min_f1", "f1", 1), ("max_rank_move", "rank_max", -1)):
        limit, value = getattr(settings, name), result[figure]
        if limit is None:
            continue
        if isinstance(value, Undefined):
            passed, why = False, f"{figure} is undefined ({value.reason})"
        elif result["simulated"]:
            passed, why = False, f"{figure} rests on simulated reviews"
        else:
            passed, why = sign * (value - limit) >= -1e-12, f"{figure} is {value:.4g}, and {name} is {limit:g}"
        checked.append({"gate": name, "limit": limit, "value": value, "passed": passed, "why": why})
    return checked


def enforce(result: Figures) -> None:
    if failed := [gate["why"] for gate in result["gates"] if not gate["passed"]]:
        raise GateError(f"The evaluation fails its gate: {'; '.join(failed)}. Improve the mapping, or review more.")


def enforce_dip_test(result: Figures) -> None:
    if result["verdict"] == FAIL:
        raise GateError(f"The dip test fails: {result['why']}. Look for missing themes among the late responses.")
