"""Keeping respondents' words out of a publication when they stand as a theme's name or description."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from consultflow.data.records import RESERVED, Theme, ThemeSet

_RUN = 8
"""So many words in a row, found in an answer, are taken to be quoted from it."""
_WORD = r"[\p{L}\p{N}]+"
_SAMPLE = 2000


def withhold_wording(
    themes: Iterable[Theme], history: Sequence[ThemeSet], answers: pl.DataFrame, question: str, minimum: int
) -> dict[str, Theme]:
    """The themes that have to change, by key. `answers` is a `Coded.table`, withdrawn answers included.

    Wording may stay only if each passage that it takes from an answer was also written by someone who may be quoted.
    """
    themes = [theme for theme in themes if theme.key not in RESERVED]
    copied = {
        wording
        for version in history
        if version.origin == "discovered" and version.author.startswith("local")
        for theme in (*version.themes, *version.longlist)
        for wording in (theme.name, theme.description)
    }
    asked = _plain(question)
    passages = {
        wording: _quoted(wording) if wording in copied else _quoted_runs(wording) - {asked}
        for theme in themes
        for wording in (theme.name, theme.description)
    }
    wanted = sorted(set().union(*passages.values()))
    consents = pl.col("may_quote").fill_null(False) & ~pl.col("withdrawn")
    allowed, refused = _written(answers.filter(consents), wanted), _written(answers.filter(~consents), wanted)
    refused = {passage for passage in refused if passage not in asked}

    def barred(wording: str) -> bool:
        # The author of copied wording may since have changed or erased the answer, so silence is not consent.
        return bool((passages[wording] if wording in copied else passages[wording] & refused) - allowed)

    changed = {}
    for theme in themes:
        if barred(theme.name):
            theme = changed[theme.key] = replace(theme, name=_stand_in(theme.key, answers, asked, minimum))
        if barred(theme.description):
            changed[theme.key] = replace(theme, description="")
    return changed


def _quoted(wording: str) -> set[str]:
    """The passages of wording that is known to be copied: those in quotation marks, or else all of it."""
    marked = re.findall("“(.+?)”", wording, re.DOTALL) if wording.rstrip().endswith("”") else []
    return {_plain(passage) for passage in marked or [wording] if passage} | _quoted_runs(wording, marked)


def _quoted_runs(wording: str, apart_from: Sequence[str] = ()) -> set[str]:
    for passage in apart_from:
        wording = wording.replace(passage, "")
    words = _plain(wording).split()
    runs = {" ".join(["", *words[start : start + _RUN], ""]) for start in range(len(words) - _RUN + 1)}
    return runs | {_plain(passage) for passage in re.findall("“(.{20,}?)”", wording, re.DOTALL)}


def _written(answers: pl.DataFrame, passages: list[str]) -> set[str]:
    if not passages:
        return set()
    found = answers.select(_plain_text(pl.col("text")).str.extract_many(passages, overlapping=True))
    return set(found.to_series().explode().drop_nulls())


def _plain_text(text: pl.Expr) -> pl.Expr:
    return " " + text.str.to_lowercase().str.extract_all(_WORD).list.join(" ") + " "


def _plain(text: str) -> str:
    return str(pl.select(_plain_text(pl.lit(text))).item())


def _stand_in(key: str, answers: pl.DataFrame, asked: str, minimum: int) -> str:
    """A name made of single words that mark the theme out, each used by enough people to be nobody's own."""
    sample = answers.filter(pl.col("status") == "mapped", pl.col("campaign").is_null()).sort("key")
    inside = pl.col("final").list.contains(key)
    word = pl.col("text").str.to_lowercase().str.extract_all(r"\p{L}{3,}").list.unique()
    sample = pl.concat([sample.filter(inside).head(_SAMPLE), sample.filter(~inside).head(_SAMPLE)])
    words = sample.select(word=word, inside=inside, size=pl.len().over(inside)).explode("word").drop_nulls()
    telling = (
        words.filter(~pl.col("word").is_in([*ENGLISH_STOP_WORDS, *asked.split(), "don", "doesn", "isn"]))
        .group_by("word")
        .agg(pl.col("inside").sum(), people=pl.len(), lift=((2 * pl.col("inside") - 1) / pl.col("size")).sum())
        .filter(pl.col("people") >= minimum, pl.col("inside") > 1, pl.col("lift") > 0)
        .sort("lift", "word", descending=[True, False])
    )
    common = ", ".join(telling["word"].head(4))
    return f"Theme {key} (common words: {common})" if common else f"Theme {key} (name withheld)"
