"""Read outputs as their users' programs would."""

import csv
import html
import re

import openpyxl


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def visible_text(markup):
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", markup, flags=re.DOTALL)).split())


def sheets(path):
    """Each sheet's rows, as dictionaries by heading."""
    book = openpyxl.load_workbook(path)
    rows = {sheet.title: list(sheet.values) for sheet in book}
    return {name: [dict(zip(head, row, strict=True)) for row in body] for name, (head, *body) in rows.items()}
