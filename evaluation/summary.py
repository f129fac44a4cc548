"""The whole evaluation, for each question and pooled, as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import polars as pl

from consultflow.evaluation.answers import RANDOM_PHASES
from consultflow.evaluation.bootstrap import Bootstrap
from consultflow.evaluation.changes import reserved_use, theme_changes
from consultflow.evaluation.dip import dip_test, overall_dip_test
from consultflow.evaluation.equality import equality
from consultflow.evaluation.figures import Figures, Undefined, plain, ratio
from consultflow.evaluation.gates import gates
from consultflow.evaluation.labels import Labels
from consultflow.evaluation.ranks import rank_movement, summarise_moves
from consultflow.evaluation.reliability import double_review, question_disagreement
from consultflow.evaluation.scores import agreement, response_scores
from consultflow.evaluation.shares import NOT_EVALUATED, corrected_shares
from consultflow.evaluation.stopping import progress_of
from consultflow.evaluation.timing import review_time
from consultflow.settings.evaluation import EvaluationSettings

_BLIND = pl.col("phase") == "blind"
_SUBSETS = {
    "phases": {phase: pl.col("phase") == phase for phase in RANDOM_PHASES},
    "sight": {"anchored": ~_BLIND, "blind": _BLIND},
    "campaigns": {"campaign": pl.col("campaign"), "individual": ~pl.col("campaign")},
}


def summarise(
    questions: Mapping[str, Labels],
    groups: Mapping[str, pl.DataFrame],
    settings: EvaluationSettings,
    *,
    seed: int = 0,
    notes: Sequence[str] = (),
) -> Figures:
    """Each frame in `groups` has a list column `group`, beside `respondent_id` and optionally `question_id`."""
    bootstrap = Bootstrap(settings.resamples, seed)
    scored = {i: response_scores(labels, i, count_reserved=settings.count_reserved) for i, labels in questions.items()}
    scores = pl.concat(scored.values())
    disagreements = {i: question_disagreement(labels, settings.count_reserved) for i, labels in questions.items()}
    each = {
        i: _agreement(scored[i], [disagreements[i]], bootstrap) | _question(labels, scored[i], settings, bootstrap)
        for i, labels in questions.items()
    }
    moves = [row["moved"] for question in each.values() for row in question["ranks"]]
    dips = {i: question["dip"] for i, question in each.items()}
    result = {
        "evaluated": not scores.is_empty(),
        "status": "evaluated" if scores.height else NOT_EVALUATED,
        "simulated": scores["simulated"].any(),
        "notes": list(notes),
        "method": {"seed": seed} | settings.model_dump(include={"resamples", "rank_threshold", "count_reserved"}),
        "responses": sum(question["responses"] for question in each.values()),
        **_agreement(scores, list(disagreements.values()), bootstrap),
        **summarise_moves(moves, "no theme reaches the threshold" if scores.height else NOT_EVALUATED),
        **{change: sum(question[change] for question in each.values()) for change in ("added", "removed")},
        "reserved": reserved_use(list(questions.values())),
        "time": review_time(scores),
        "equality": {
            name: equality(scores, _members(scores, frame), settings, bootstrap) | {"margin": settings.equality_margin}
            for name, frame in groups.items()
        },
        "dip": overall_dip_test(scores, dips, settings.dip_margin, bootstrap),
        "questions": each,
    }
    return dict(plain(result | {"gates": gates(result, settings)}))


def _agreement(scores: pl.DataFrame, disagreements: Sequence[tuple[float, float]], bootstrap: Bootstrap) -> Figures:
    double = double_review(scores, disagreements, bootstrap)
    unchanged = int((scores["changes"] == 0).sum())
    figures = agreement(scores, bootstrap)
    subsets = {
        name: {
            part: figures if rows.height == scores.height else agreement(rows, bootstrap)
            for part, inside in parts.items()
            if not (rows := scores.filter(inside)).is_empty()
        }
        for name, parts in _SUBSETS.items()
    }
    return {
        **figures,
        "identical_with_reserved": ratio(unchanged, scores.height, NOT_EVALUATED),
        "reviewer_f1": double if isinstance(double, Undefined) else double["reviewers"]["f1"],
        "double": double,
        **subsets,
    }


def _question(labels: Labels, scores: pl.DataFrame, settings: EvaluationSettings, bootstrap: Bootstrap) -> Figures:
    progress = asdict(progress_of(labels, settings))
    if progress["achieved"] is None:
        progress["achieved"] = Undefined("not every key has a corrected share yet")
    return {
        "responses": len(labels.population),
        **rank_movement(labels, settings.rank_threshold, settings.count_reserved, bootstrap),
        **theme_changes(labels, settings.count_reserved),
        "reserved": reserved_use([labels]),
        "shares": {row.pop("key"): row for row in corrected_shares(labels).to_dicts()},
        "stopping": progress,
        "dip": dip_test(scores, settings.dip_margin, bootstrap),
    }


def _members(scores: pl.DataFrame, groups: pl.DataFrame) -> pl.Series:
    on = [name for name in ("respondent_id", "question_id") if name in groups.columns]
    return scores.select(on).join(groups, on=on, how="left", maintain_order="left")["group"]
