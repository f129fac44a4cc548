"""CSV and xlsx files in which text stays text: it is never run as a formula, and never cut."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from consultflow.data.cells import continuation, defuse
from consultflow.data.files import replacing, scratch_beside
from consultflow.errors import InputError

_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_CELL_UNITS = 32_767
# A fixed date, so that the same table always gives the same bytes.
_CREATED = datetime(2000, 1, 1, tzinfo=UTC)
_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]|\A<(?=r>)")


class _Sheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(data: object) -> str:
        """The library's own misses overlapping escapes such as _x0041_x0042_, and writes text in <r> tags as markup."""
        return _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", str(data))


def write_table(frame: pl.DataFrame, path: Path, *, bom: bool = False) -> None:
    """Write CSV or xlsx, as the file's name says."""
    match path.suffix.lower():
        case ".csv":
            write_csv([frame], path, bom=bom)
        case ".xlsx":
            write_workbook({path.stem: frame}, path)
        case _:
            raise InputError(f"Cannot tell which format to write {path} in. End its name with .csv or .xlsx.")


def write_csv(frames: Iterable[pl.DataFrame], path: Path, *, bom: bool = False) -> None:
    """Write frames with the same columns one after another, in UTF-8.

    Excel needs `bom` to show accents rightly when a file is double-clicked, but it trips up many scripts.
    """
    with replacing(path) as draft, draft.open("wb") as file:
        for number, frame in enumerate(map(_flat, frames)):
            if number == 0:
                header = pl.DataFrame([frame.columns], orient="row")
                _defused(header).write_csv(file, include_header=False, include_bom=bom, quote_style=_quoting(header))
            _defused(frame).write_csv(file, include_header=False, quote_style=_quoting(frame))


def write_workbook(sheets: Mapping[str, pl.DataFrame] | Iterable[tuple[str, pl.DataFrame]], path: Path) -> None:
    """A sheet per frame. Text too long for a cell goes on in further columns, and rows in further sheets."""
    # The scratch files hold responses, so they stay beside the output and not in the system's shared folder.
    with replacing(path) as draft, scratch_beside(path) as scratch, ExitStack() as open_sheets:
        # Not a `with` block, which after a failure or Ctrl-C would first compress all that it had written.
        workbook = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        workbook.set_properties({"created": _CREATED})
        for name, frame in sheets.items() if isinstance(sheets, Mapping) else sheets:
            frame = _within_cells(_flat(frame))
            if frame.width > _SHEET_COLUMNS:
                raise InputError(f"The table for {path} has more columns than Excel allows. Write it as CSV.")
            for part, start in enumerate(range(0, frame.height or 1, _SHEET_ROWS)):
                sheet = workbook.add_worksheet(_sheet_name(name, part, workbook), _Sheet)
                open_sheets.enter_context(sheet.row_data_fh)
                _write_sheet(workbook, sheet, frame.slice(start, _SHEET_ROWS))
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists are joined by semicolons, and whatever is not a number, a flag or a time becomes text."""

    def flat(column: pl.Series) -> pl.Series:
        if isinstance(column.dtype, pl.List):
            column = column.cast(pl.List(pl.String)).list.join(";")
        elif isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
            return column.dt.convert_time_zone("UTC")
        if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Datetime, pl.Date):
            return column
        return column.cast(pl.String).replace("", None)

    return pl.DataFrame([flat(column) for column in frame])


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(defuse(pl.nth(n)).alias(c.name) for n, c in enumerate(frame) if c.dtype == pl.String)


def _quoting(frame: pl.DataFrame) -> Any:
    """Alone in its row, an unquoted cell gives a reader no way to tell its text from a separator."""
    return "non_numeric" if frame.width == 1 else "necessary"


def _within_cells(frame: pl.DataFrame) -> pl.DataFrame:
    columns = []
    for column in frame:
        if column.dtype != pl.String or not (column.str.len_bytes() > _CELL_UNITS).any():
            columns.append(column)
            continue
        parts = pl.Series([list(_cell_parts(text or "")) for text in column], dtype=pl.List(pl.String))
        for part in range(max(parts.list.len())):
            columns.append(parts.list.get(part, null_on_oob=True).alias(continuation(column.name, part)))
    return pl.DataFrame(columns)


def _cell_parts(text: str) -> Iterator[str]:
    """Excel counts UTF-16 units, so an emoji takes two."""
    while text:
        part = text[:_CELL_UNITS].encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
        yield part
        text = text[len(part) :]


def _sheet_name(name: str, part: int, workbook: Any) -> str:
    """Excel allows 31 characters, forbids some, and ignores case."""
    clean = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", name).strip() or "Sheet"
    taken = {sheet.name.casefold() for sheet in workbook.worksheets()} | {"history"}
    endings = (continuation("", part) + (f" {n}" if n > 1 else "") for n in range(1, len(taken) + 2))
    return next(fit for ending in endings if (fit := clean[: 31 - len(ending)] + ending).casefold() not in taken)


def _write_sheet(workbook: Any, sheet: Any, frame: pl.DataFrame) -> None:
    styles = []
    for n, column in enumerate(frame):
        width, look = _look(column)
        styles.append(workbook.add_format({"valign": "top"} | look))
        sheet.set_column(n, n, width, styles[-1])
    heading = workbook.add_format({"bold": True, "bg_color": "#E8EDF2", "text_wrap": True, "valign": "top"})
    for n, title in enumerate(frame.columns):
        _write_cell(sheet, 0, n, title[:_CELL_UNITS], heading)
    for number, row in enumerate(frame.iter_rows(), 1):
        for n, value in enumerate(row):
            if value is not None:
                _write_cell(sheet, number, n, value, styles[n])
    if frame.width:
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)


def _look(column: pl.Series) -> tuple[int, dict[str, Any]]:
    """A column's width and format. The text format keeps Excel from changing what a person later types there."""
    width = min(len(column.name) + 4, 30)
    if column.dtype == pl.String:
        longest = max(column.head(500).str.len_chars().drop_nulls(), default=16)
        return max(width, min(longest + 2, 80)), {"num_format": "@", "text_wrap": longest > 78}
    if column.dtype.is_temporal():
        return max(width, 20), {"num_format": "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"}
    if column.dtype.is_float():
        return max(width, 10), {"num_format": "0.0%" if "share" in column.name.lower() else "0.0##"}
    return max(width, 10), {}


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if isinstance(value, str):
        sheet.write_string(row, column, value, style)
    elif isinstance(value, datetime):
        sheet.write_datetime(row, column, value.replace(tzinfo=None), style)
    elif not isinstance(value, float) or math.isfinite(value):
        sheet.write(row, column, value, style)
