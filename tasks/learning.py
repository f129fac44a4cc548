"""Turning reviews into examples for an engine."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from consultflow.data.records import Passage, ThemeSet
from consultflow.data.store import mappings, reviews, themes
from consultflow.data.store.database import Store
from consultflow.models.engine import Example


def examples_for(
    store: Store, theme_set: ThemeSet, answers: pl.DataFrame, corpus: Mapping[str, Passage], *, learn: bool
) -> list[Example]:
    """Examples in key order: from today's reviews, or without `learn` the ones that the current run had.

    Simulated reviews teach nothing.
    Only responses that are read whole qualify. A review of a campaign letter with additions describes two passages,
    and could not be held out from the other senders' answers.
    """
    run = mappings.current_run(store, theme_set.question_id)
    if run and not learn and _same_keys(store, run.theme_version, theme_set):
        rows = [(key, *labels) for key, labels in run.training.items()]
    else:
        loaded = reviews.load(store, theme_set.question_id, theme_set.version)
        verdicts = reviews.verdicts(loaded.filter(~pl.col("simulated")))
        keyed = verdicts.join(answers.select("respondent_id", "key"), on="respondent_id", maintain_order="left")
        rows = keyed.unique("key", keep="first").select("key", "themes", "suggested", "unseen").rows()
    return [
        Example(corpus[key], tuple(chosen), None if suggested is None else tuple(suggested), tuple(unseen))
        for key, chosen, suggested, unseen in sorted(rows)
        if key in corpus
    ]


def training_record(examples: Sequence[Example]) -> dict[str, Any]:
    """The examples without their text, as a mapping run keeps them."""
    return {example.passage.key: [example.themes, example.suggested, example.unseen] for example in examples}


def _same_keys(store: Store, version: int, theme_set: ThemeSet) -> bool:
    return set(themes.get(store, theme_set.question_id, version).keys) == set(theme_set.keys)
