"""People's reviews. They are only ever appended; a reviewer's latest one for a response is the one that counts."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache, partial

import polars as pl
from sqlalchemy import and_, insert, select

from consultflow.data.lineage import lineage
from consultflow.data.records import Review
from consultflow.data.store import themes
from consultflow.data.store.database import Store
from consultflow.data.store.responses import UTC_TIME
from consultflow.data.store.tables.core import responses, reviews
from consultflow.errors import InputError

KEYS = pl.List(pl.String)
SCHEMA = {
    "id": pl.Int64,
    "respondent_id": pl.String,
    "reviewer": pl.String,
    "themes": pl.String,
    "theme_version": pl.Int64,
    "phase": pl.String,
    "draw": pl.String,
    "suggested": pl.String,
    "note": pl.String,
    "simulated": pl.Boolean,
    "shown_at": UTC_TIME,
    "saved_at": UTC_TIME,
    "seconds": pl.Float64,
}
_SAME_VERDICT = ("key", "themes", "theme_version", "phase", "draw", "note")


def add(store: Store, batch: Sequence[Review]) -> int:
    """Append all the reviews or none, and return how many were new. One that repeats a reviewer's last is skipped."""
    added = 0
    with store.write() as connection:
        for review in batch:
            which = {"question_id": review.question_id, "respondent_id": review.respondent_id}
            key = connection.scalar(select(responses.c.key).filter_by(**which))
            if key is None:
                raise InputError(f"Respondent {review.respondent_id!r} has no answer to {review.question_id}.")
            suggested = None if review.suggested is None else ";".join(sorted(review.suggested))
            row = asdict(review) | {"key": key, "themes": ";".join(sorted(set(review.themes))), "suggested": suggested}
            own = select(reviews).filter_by(**which, reviewer=review.reviewer)
            last = connection.execute(own.order_by(reviews.c.id.desc()).limit(1)).mappings().first()
            if last is None or any(last[name] != row[name] for name in _SAME_VERDICT):
                connection.execute(insert(reviews), row)
                added += 1
    return added


def reviewers(store: Store) -> list[str]:
    with store.read() as connection:
        return sorted(connection.scalars(select(reviews.c.reviewer).distinct()))


def load(
    store: Store, question_id: str, theme_version: int, respondent_ids: Iterable[str] | None = None
) -> pl.DataFrame:
    """Each reviewer's latest review of each response, in the order that they first reviewed it.

    A targeted correction does not replace the same person's random review, which would bias the sample.
    Reviews of an answer that has since changed are left out. `themes` and `suggested` are lists, carried to
    `theme_version`; `unseen` and `undecided` are as in `Carried`.
    """
    same_answer = and_(*(reviews.c[name] == responses.c[name] for name in ("question_id", "respondent_id", "key")))
    query = select(*(reviews.c[name] for name in SCHEMA)).join_from(reviews, responses, same_answer)
    query = query.where(reviews.c.question_id == question_id).order_by(reviews.c.id)
    if respondent_ids is not None:
        query = query.where(reviews.c.respondent_id.in_(list(respondent_ids)))
    # The same verdict given again with another draw says only that the first draw was stated wrongly.
    draw = pl.col("draw").last().over("respondent_id", "reviewer", "themes", pl.col("phase") == "settled")
    stored = store.frame(query, SCHEMA).with_columns(draw)
    latest = stored.group_by("respondent_id", "reviewer", "draw", maintain_order=True).last()

    descent = cache(partial(lineage, themes.history(store, question_id) if latest.height else []))
    carry = cache(lambda keys, version: descent(version, theme_version).carry(filter(None, keys.split(";"))))
    carried = [carry(keys, version) for keys, version in latest.select("themes", "theme_version").iter_rows()]
    suggested = [
        None if keys is None else carry(keys, version).themes
        for keys, version in latest.select("suggested", "theme_version").iter_rows()
    ]
    return latest.with_columns(
        *(pl.Series(name, [getattr(c, name) for c in carried], KEYS) for name in ("themes", "unseen", "undecided")),
        pl.Series("suggested", suggested, KEYS),
    )


def verdicts(loaded: pl.DataFrame) -> pl.DataFrame:
    """The review that stands for each response: the latest to settle or correct it, otherwise the first."""
    corrections = loaded.filter((pl.col("phase") == "settled") | (pl.col("draw") == "targeted"))
    return pl.concat([corrections.sort("id", descending=True), loaded]).unique(
        "respondent_id", keep="first", maintain_order=True
    )
