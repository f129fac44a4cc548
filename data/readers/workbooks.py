"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from consultflow.data.readers import limits
from consultflow.data.readers.grid import Grid, gather
from consultflow.data.readers.names import nearest, squash
from consultflow.errors import InputError

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")


def read_workbook(path: Path, sheet: str | None) -> Iterator[Grid]:
    """The named sheet, or every visible one."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        # Given a file and not its name, the library goes by the content and not the extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            for name in [_find(sheet, workbook.sheet_names, path)] if sheet else visible:
                where = f"{path} (sheet {name})" if len(workbook.sheet_names) > 1 else str(path)
                yield Grid(where, *gather(_rows(workbook.get_sheet_by_name(name)), where), sheet=name)
    except PasswordError:
        raise InputError(f"{path} has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(
            f"{path} is damaged, or is not a workbook. Unpack it if it is a zip archive; otherwise export it again."
        ) from None


def _find(name: str, sheets: list[str], path: Path) -> str:
    for sheet in sorted(sheets, key=lambda sheet: sheet != name):
        if squash(sheet) == squash(name):
            return sheet
    raise InputError(f"{path} has no sheet {name!r}. The nearest is {nearest(name, sheets)!r}: set input.sheet.")


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.start is not None:
        for row in sheet.iter_rows():
            yield [cell if isinstance(cell, str) else _shown(cell) for cell in row]


def _shown(cell: object) -> str:
    """A typed cell as it would be written in a text file."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat(sep=" ") if isinstance(cell, datetime) else str(cell)


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so a small file with one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(path) as archive:
        limits.UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()), path)
        for member in archive.infolist():
            if "worksheets/" in member.filename and member.filename.endswith(".xml"):
                with archive.open(member) as xml:
                    _check_extent(xml, path)


def _check_extent(xml: IO[bytes], path: Path) -> None:
    height = width = 0
    overlap = b""
    while chunk := xml.read(1 << 22):
        if cells := _FILLED_CELL.findall(overlap + chunk):
            columns, rows = map(set, zip(*cells, strict=True))
            height = max(height, *(int(row[:12]) for row in rows))
            width = max(width, *(sum((c - 64) * 26**n for n, c in enumerate(name[3::-1])) for name in columns))
            limits.COLUMNS.check(width, path)
            limits.SHEET_CELLS.check(height * width, path)
        overlap = chunk[-200:]
