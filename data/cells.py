"""How text is protected from a spreadsheet on the way out, and restored on the way back in."""

import re

import polars as pl

# A lone dash, which means "no themes", is not a formula. Apostrophes already there get one more, so that it reverses.
_RISKY = r"'*(?:[\t\r]|\s*(?:[=+@]|-[\s\S]))"
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.DOTALL)


def defuse(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before CSV text that a spreadsheet would run as a formula."""
    return pl.when(text.str.contains(f"^{_RISKY}")).then("'" + text).otherwise(text)


def restore(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(f"^'{_RISKY}")).then(text.str.slice(1)).otherwise(text)


def continuation(name: str, part: int) -> str:
    """The name of a column or sheet that holds what did not fit in the one before."""
    return f"{name} (continued {part})" if part else name


def continued(name: str) -> str | None:
    """The name that this one continues, if any."""
    return match[1] if (match := _CONTINUED.fullmatch(name)) else None
