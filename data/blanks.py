"""What survey tools write where a respondent wrote nothing."""

import polars as pl

_BLANK = r"(?i)^[\s\u200b\ufeff]*(?:[-–—]*|not answered|not provided)[\s\u200b\ufeff]*$"


def is_blank(text: pl.Expr) -> pl.Expr:
    return text.is_null() | text.str.contains(_BLANK)
