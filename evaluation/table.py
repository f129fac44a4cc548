"""Evaluating a plain table of labels from any tool."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from consultflow.data.records import RESERVED
from consultflow.errors import InputError
from consultflow.evaluation.answers import KEYS, RANDOM_PHASES, completed
from consultflow.evaluation.figures import Figures
from consultflow.evaluation.labels import Labels, labels_of
from consultflow.evaluation.summary import summarise
from consultflow.settings.evaluation import EvaluationSettings

MAX_KEYS = 1000

_LABELS = ("model", "reviewer_1", "reviewer_2")
_FACTS = ("phase", "seconds", "words", "campaign", "guessed_commas")
_REVIEWED = pl.col("reviewer_1").is_not_null()


def evaluate_table(
    frame: pl.DataFrame, settings: EvaluationSettings | None = None, *, groups: Sequence[str] = (), seed: int = 0
) -> Figures:
    """The evaluation of a row per response, as `data.readers.labels.read_labels` gives them.

    It needs `respondent_id`, `question_id`, and the lists of keys `model` and `reviewer_1`, which are null where a
    response is not mapped or not reviewed. It may have `reviewer_2`, `phase`, `seconds`, `words` and `campaign`.
    """
    members = {
        name: frame.select(
            "respondent_id", "question_id", group=pl.concat_list(frame[name].cast(pl.String)).list.drop_nulls()
        )
        for name in groups
    }
    frame = frame.select(c for c in frame.columns if c in ("respondent_id", "question_id", *_LABELS, *_FACTS))
    phase = pl.col("phase") if "phase" in frame.columns else pl.lit(None, pl.String)
    unstated = pl.when(pl.col("reviewer_2").is_null()).then(pl.lit("single")).otherwise(pl.lit("double"))
    frame = completed(frame.with_columns(phase=phase)).with_columns(pl.col(_LABELS).cast(KEYS))
    frame = frame.with_columns(pl.col("phase").fill_null(unstated))
    if frame.is_empty():
        raise InputError("The table has no rows. It needs one for each response, reviewed or not.")
    notes = _notes(frame)
    frame = frame.with_columns(pl.when(pl.col("phase").is_in(RANDOM_PHASES)).then(pl.col("reviewer_1", "reviewer_2")))
    parts = frame.partition_by("question_id", as_dict=True)
    questions = {str(i): _labels(parts[(i,)], seed) for i in sorted(frame["question_id"].unique(), key=_naturally)}
    if whole := [i for i, labels in questions.items() if labels.may_be_sample]:
        notes.append(
            f"Every row of {', '.join(whole)} is reviewed, so the rows are taken to be all the responses, and the "
            "shares' intervals have no width. If they are a sample, add the unreviewed rows with the model's themes."
        )
    return summarise(questions, members, settings or EvaluationSettings(), seed=seed, notes=notes)


def _labels(rows: pl.DataFrame, seed: int) -> Labels:
    used = {key for name in _LABELS for key in rows[name].explode().drop_nulls().unique()}
    if len(used) > MAX_KEYS:
        raise InputError(
            f"Question {rows['question_id'][0]!r} has {len(used):,} different themes, and the limit is {MAX_KEYS:,}. "
            "Check that the model and reviewer columns hold theme keys."
        )
    is_dip = pl.col("phase") == "dip"
    # Only when the unreviewed late rows are marked too does the table say what the dip sample was drawn from.
    rows = rows.filter(pl.col("model").is_not_null()).with_columns(cohort=is_dip & (is_dip & ~_REVIEWED).any())
    labels = labels_of(rows, [*sorted(used - RESERVED.keys(), key=_naturally), *RESERVED], seed=seed)
    return replace(labels, may_be_sample=0 < len(labels.rows) == rows.height)


def _notes(frame: pl.DataFrame) -> list[str]:
    is_dip = pl.col("phase") == "dip"
    counted = {
        "Rows with an empty model cell are left out: {:,}. Write - where the model gave no theme.": (
            pl.col("model").is_null()
        ),
        "Rows with reviewer_2 but no reviewer_1 count as not reviewed: {:,}.": (
            ~_REVIEWED & pl.col("reviewer_2").is_not_null()
        ),
        "Rows where a comma may either separate themes or be part of a name: {:,}. Check the list of themes, and "
        "separate themes with semicolons to leave no doubt.": (
            pl.col("guessed_commas") if "guessed_commas" in frame.columns else pl.lit(False)
        ),
        "Targeted reviews are left out: {:,}.": _REVIEWED & ~pl.col("phase").is_in(RANDOM_PHASES),
        "Corrected shares pool the {:,} dip reviews with the others, though they come only from late responses. "
        "To weight them, give the unreviewed late rows the phase dip as well.": (
            is_dip & _REVIEWED & ~(is_dip & ~_REVIEWED).any().over("question_id") & (~_REVIEWED).any()
        ),
    }
    notes = [note.format(count) for note, rows in counted.items() if (count := frame.filter(rows).height)]
    if frame["reviewer_1"].count():
        notes.insert(0, "The reviewed rows are taken to be a random sample of each question's rows.")
    return notes


def _naturally(name: str) -> list[str]:
    """Sorts q2 before q10."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", str(name))]
