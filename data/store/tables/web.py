"""Tables for sign-in, review queues, leases and the audit log."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text

from consultflow.data.store.tables.types import AnyText, Moment, metadata

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("revoked", Boolean, nullable=False),
    Column("signed_in_at", Moment),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("person_id", Integer, ForeignKey("people.id"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("person", AnyText, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", AnyText, nullable=False),
    Column("question_id", Text),
    Column("respondent_id", Text),
)

# `finished` repeats what the reviews say, so that finding the next item never walks over the work already done.
queue_items = Table(
    "queue_items",
    metadata,
    Column("question_id", Text, primary_key=True),
    Column("phase", Text, primary_key=True),
    Column("respondent_id", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("support_for", Text),
    Column("support", JSON),
    Index(None, "question_id", "phase", "finished", "position"),
)

leases = Table(
    "leases",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("question_id", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("respondent_id", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("reviewer", AnyText, nullable=False),
    Column("state", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("theme_version", Integer, nullable=False),
    Column("suggested", JSON),
    Column("chosen", JSON),
    Column("note", AnyText, nullable=False),
    Column("shown_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("seconds", Float),
    Index(None, "question_id", "respondent_id"),
    Index(None, "reviewer", "question_id", "phase", "state"),
    sqlite_autoincrement=True,
)
