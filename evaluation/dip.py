"""The dip test: do the themes serve late responses as well as they served the earlier ones?"""

import numpy as np
import polars as pl

from consultflow.evaluation.bootstrap import Bootstrap, Estimate
from consultflow.evaluation.equality import TOO_FEW
from consultflow.evaluation.figures import Figures, Undefined
from consultflow.evaluation.scores import NO_THEMES, reported

PASS = "pass"
FAIL = "fail"
MIN_REVIEWS = 30


def dip_test(scores: pl.DataFrame, margin: float, bootstrap: Bootstrap) -> Figures:
    """Dip reviews against the anchored reviews of earlier responses, on F1 and on the reviewers' use of OTHER.

    F1 alone would miss a new topic: when both sides say OTHER the response has no theme, and is dropped.
    """
    is_dip = pl.col("phase") == "dip"
    is_earlier = pl.col("phase").is_in(["single", "double"]) & ~pl.col("late")
    rows = scores.filter(is_dip | is_earlier)
    sides = {"dip": is_dip, "earlier": is_earlier}
    means = _like_for_like(rows, sides, bootstrap)
    figures: Figures = {"margin": margin}
    for name, side in sides.items():
        reviewed = rows.filter(side).height
        reason = NO_THEMES if reviewed else "no reviews"
        figures[name] = {"reviewed": reviewed, **reported("f1", means[f"{name} f1"], reason)}
        figures[name] |= reported("other", means[f"{name} other"], reason)
    lacking = "it needs reviews of both late and earlier responses"
    figures |= reported("f1_change", means["dip f1"] - means["earlier f1"], lacking)
    figures |= reported("other_change", means["dip other"] - means["earlier other"], lacking)

    harms = {
        "F1 fell": means["earlier f1"] - means["dip f1"],
        "OTHER rose": means["dip other"] - means["earlier other"],
    }
    verdicts = {name: _verdict(harm, margin) for name, harm in harms.items()}
    if failed := [name for name, verdict in verdicts.items() if verdict == FAIL]:
        return figures | {"verdict": FAIL, "why": f"{' and '.join(failed)} by more than the margin of {margin:g}"}
    if set(verdicts.values()) == {PASS}:
        return figures | {"verdict": PASS, "why": f"any fall in F1 or rise in OTHER is within the margin of {margin:g}"}
    if min(harm.respondents for harm in harms.values()) < MIN_REVIEWS:
        why = f"it needs at least {MIN_REVIEWS} scored reviews of late responses, and as many of earlier ones"
    else:
        why = f"the reviews so far neither show nor rule out a change as large as the margin of {margin:g}"
    return figures | {"verdict": TOO_FEW, "why": why}


def overall_dip_test(scores: pl.DataFrame, questions: dict[str, Figures], margin: float, boot: Bootstrap) -> Figures:
    """Pooled over the questions that have both kinds of review. One question's failure fails the whole."""
    compared = [i for i, test in questions.items() if test["dip"]["reviewed"] and test["earlier"]["reviewed"]]
    pooled = dip_test(scores.filter(pl.col("question_id").is_in(compared or list(questions))), margin, boot)
    failed = [i for i, test in questions.items() if test["verdict"] == FAIL]
    if failed and pooled["verdict"] != FAIL:
        return pooled | {"verdict": FAIL, "why": f"it fails for {', '.join(failed)}"}
    if pooled["verdict"] == PASS and (left_out := [i for i in questions if i not in compared]):
        return pooled | {"why": f"{pooled['why']}, but {', '.join(left_out)} could not be tested"}
    return pooled


def _like_for_like(rows: pl.DataFrame, sides: dict[str, pl.Expr], bootstrap: Bootstrap) -> dict[str, Estimate]:
    """Both sides weight the questions as the dip sample does, so that a different mix is not taken for drift."""
    values = {f"{name} {m}": pl.when(side).then(m) for name, side in sides.items() for m in ("f1", "other")}
    means = bootstrap.means(rows, **values)
    ids = sorted(rows.filter(sides["dip"])["question_id"].unique())
    if len(ids) < 2:
        return means
    within = {f"{name} {i}": pl.when(pl.col("question_id") == i).then(v) for name, v in values.items() for i in ids}
    each = bootstrap.means(rows, **within)
    for measure in ("f1", "other"):
        usable = [i for i in ids if all(each[f"{side} {measure} {i}"].respondents for side in sides)]
        weights = np.array([each[f"dip {measure} {i}"].respondents for i in usable])
        for name in (f"{side} {measure}" for side in sides if usable):
            parts = [each[f"{name} {i}"] for i in usable]
            value = np.average([part.value for part in parts], weights=weights)
            draws = np.average([np.nan_to_num(part.draws, nan=part.value) for part in parts], 0, weights)
            means[name] = Estimate(float(value), draws, means[name].respondents)
    return means


def _verdict(harm: Estimate, margin: float) -> str:
    interval = harm.interval("")
    if isinstance(interval, Undefined) or harm.respondents < MIN_REVIEWS:
        return TOO_FEW
    if interval[1] < margin:
        return PASS
    return FAIL if interval[0] > 0 and harm.value > margin else TOO_FEW
