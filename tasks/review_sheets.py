"""Review sheets going out: a random sample of responses, with a column for a person to fill in."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from consultflow.data.exports.tables import write_table, write_workbook
from consultflow.data.readers.theme_lists import SAME
from consultflow.data.records import DRAFT_NOTICE, NO_REASON, OTHER, RESERVED
from consultflow.data.store import coded, questions, samples
from consultflow.data.store.coded import Coded
from consultflow.data.workspace import Workspace
from consultflow.errors import InputError
from consultflow.evaluation.answers import random_reviews
from consultflow.evaluation.stopping import review_progress
from consultflow.tasks.evaluation import open_questions
from consultflow.tasks.sampling import draw_sample

_DEFAULT_SIZE = 100
_RESERVED_HELP = {OTHER: "Makes a point that no theme covers.", NO_REASON: "Gives no substantive answer."}
_INSTRUCTIONS = (
    "Read each response, and write its theme keys in the themes column, separated by semicolons: T01; T04",
    f"Write {SAME} to accept the suggested themes, where they are shown, and - for no theme.",
    "A row whose themes cell is empty is not reviewed. Work from the top and skip nothing, so the sample stays random.",
    "Put your name in the reviewer column. Leave the other columns as they are, apart from note.",
)


def reference(theme_version: int, content_key: str) -> str:
    """Ties a row to the themes and the wording that the reviewer saw."""
    return f"v{theme_version}-{content_key[:8]}"


def export_sheet(
    workspace: Workspace,
    path: Path,
    *,
    phase: str = "single",
    size: int | None = None,
    question_ids: Sequence[str] = (),
    reviewer: str | None = None,
) -> tuple[int, list[Path]]:
    """Write the sampled responses that still want a review. Returns how many, and the files written."""
    legend_path = path.with_name(f"{path.stem}-themes.csv")
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"Cannot tell which format to write {path} in. End its name with .csv or .xlsx.")
    if path.exists():
        raise InputError(f"{path} already exists, and may hold someone's reviews. Choose another name.")
    chosen = [questions.get(workspace.store, i) for i in dict.fromkeys(question_ids)] or open_questions(workspace)
    sheets, legends = [], []
    for view in (coded.load(workspace.store, question) for question in chosen):
        if view.run and view.theme_set:
            ids = draw_sample(workspace, view.question.id, phase, size or _size(workspace, view, phase))
            sheets.append(_rows(view, view.theme_set.version, ids, phase, reviewer))
            described = [(t.key, t.name, t.description) for t in view.theme_set.themes]
            described += [(key, name, _RESERVED_HELP[key]) for key, name in RESERVED.items()]
            status = "signed off" if view.theme_set.signed_off_by else DRAFT_NOTICE
            legends += [(view.question.id, *theme, status) for theme in described]
    if not sheets:
        raise InputError(f"Nothing is mapped yet. Run: consultflow map --workspace {workspace.root}")
    sheet = pl.concat(sheets)
    if sheet.is_empty():
        return 0, []
    sheet = sheet.drop(name for name in ("context", "suggested", "suggested_names") if not sheet[name].count())
    legend = pl.DataFrame(legends, ["question_id", "key", "name", "description", "status"], orient="row")
    if path.suffix.lower() == ".xlsx":
        guide = pl.DataFrame({"How to review": _INSTRUCTIONS})
        write_workbook({"Reviews": sheet, "Themes": legend, "How to review": guide}, path)
        return sheet.height, [path]
    write_table(legend, legend_path, bom=True)
    write_table(sheet, path, bom=True)
    return sheet.height, [path, legend_path]


def _size(workspace: Workspace, view: Coded, phase: str) -> int:
    settings = workspace.settings.evaluation
    queue = samples.queue(workspace.store, view.question.id, phase)
    if phase != "single":
        return max(len(queue), settings.dip_size if phase == "dip" else _DEFAULT_SIZE)
    done = len(set(queue) & set(random_reviews(view.reviews)["respondent_id"]))
    return max(len(queue), done + review_progress(view, settings).needed)


def _rows(view: Coded, version: int, ids: list[str], phase: str, reviewer: str | None) -> pl.DataFrame:
    done = random_reviews(view.reviews).group_by("respondent_id").agg("reviewer")
    finished = pl.col("reviewer").list.len() >= (2 if phase == "double" else 1)
    done = done.filter(finished | pl.col("reviewer").list.contains(pl.lit(reviewer or "")))
    rows = (
        pl.DataFrame({"respondent_id": ids}, {"respondent_id": pl.String})
        .join(view.table.filter(status="mapped"), on="respondent_id", maintain_order="left")
        .join(done, on="respondent_id", how="anti", maintain_order="left")
    )
    names = view.theme_set.names if view.theme_set else RESERVED
    shown = [None if phase == "blind" else keys for keys in rows["themes"].to_list()]
    columns = {
        "respondent_id": rows["respondent_id"].to_list(),
        "question_id": view.question.id,
        "question": view.question.text,
        "context": [context or None for context in rows["context"]],
        "response": rows["text"].to_list(),
        "suggested": [None if keys is None else "; ".join(keys) or "-" for keys in shown],
        "suggested_names": [None if keys is None else "; ".join(names.get(k, k) for k in keys) for keys in shown],
        "themes": None,
        "reviewer": reviewer,
        "note": None,
        "phase": phase,
        "reference": [reference(version, key) for key in rows["key"]],
    }
    cells = {name: value if isinstance(value, list) else [value] * rows.height for name, value in columns.items()}
    return pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
