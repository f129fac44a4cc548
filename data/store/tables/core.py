"""Tables for responses, themes, mappings and reviews. Lists of theme keys are joined by semicolons."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from consultflow.data.store.tables.types import AnyText, Moment, metadata

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

questions = Table(
    "questions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("text", AnyText, nullable=False),
    Column("kind", Text, nullable=False),
    Column("context_id", Text),
    Column("options", JSON, nullable=False),
    Column("multiple", Boolean, nullable=False),
    Column("active", Boolean, nullable=False),
)

respondents = Table(
    "respondents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("submitted_at", Moment),
    Column("may_quote", Boolean),
    Column("choices", JSON, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
)

erasures = Table(
    "erasures",
    metadata,
    Column("id_digest", Text, primary_key=True),
    Column("erased_at", Moment, nullable=False),
)

responses = Table(
    "responses",
    metadata,
    Column("question_id", Text, primary_key=True),
    Column("respondent_id", Text, primary_key=True),
    Column("text", AnyText),
    Column("context", AnyText, nullable=False),
    Column("key", Text, nullable=False),
    Column("campaign", Integer),
    Column("received_at", Moment, nullable=False),
)

campaigns = Table(
    "campaigns",
    metadata,
    Column("question_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("text", AnyText, nullable=False),
)

theme_sets = Table(
    "theme_sets",
    metadata,
    Column("question_id", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("themes", JSON, nullable=False),
    Column("longlist", JSON, nullable=False),
    Column("origin", Text, nullable=False),
    Column("author", AnyText, nullable=False),
    Column("note", AnyText, nullable=False),
    Column("inputs", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("signed_off_by", AnyText),
    Column("signed_off_at", Moment),
)

mapping_runs = Table(
    "mapping_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("question_id", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("theme_version", Integer, nullable=False),
    Column("engine", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("prompt_hash", Text, nullable=False),
    Column("training", JSON, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("current", Boolean, nullable=False),
    UniqueConstraint("question_id", "fingerprint"),
)

mappings = Table(
    "mappings",
    metadata,
    Column("run_id", Integer, ForeignKey("mapping_runs.id"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("themes", Text, nullable=False),
    Column("position", Text),
    Column("evidence_rich", Boolean),
    Column("confidence", Float),
    Column("failure", Text),
    sqlite_with_rowid=False,
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("question_id", Text, nullable=False),
    Column("respondent_id", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("reviewer", AnyText, nullable=False),
    Column("themes", Text, nullable=False),
    Column("theme_version", Integer, nullable=False),
    Column("phase", Text, nullable=False),
    Column("draw", Text, nullable=False),
    Column("suggested", Text),
    Column("note", AnyText, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("shown_at", Moment),
    Column("saved_at", Moment, nullable=False),
    Column("seconds", Float),
    Index(None, "question_id", "respondent_id"),
)
