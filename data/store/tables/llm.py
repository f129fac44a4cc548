"""Tables for LLM calls and spending. None holds response text."""

from sqlalchemy import JSON, Column, Float, Integer, Table, Text

from consultflow.data.store.tables.types import Moment, metadata

llm_calls = Table(
    "llm_calls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("question_id", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("input_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("cost", Float),
    Column("made_at", Moment, nullable=False),
)

# The most that calls whose bill is not known could cost. Times here are seconds since the epoch.
llm_holds = Table(
    "llm_holds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tokens", Float, nullable=False),
    Column("cost", Float, nullable=False),
    Column("settles_by", Float, nullable=False),
)

llm_pace = Table(
    "llm_pace",
    metadata,
    Column("name", Text, primary_key=True),
    Column("free_at", Float, nullable=False),
)

# The model's labels and merges, keyed on a digest of what it was asked.
llm_answers = Table(
    "llm_answers",
    metadata,
    Column("question_id", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("answer", JSON, nullable=False),
)

# Requests written to batch files, with what is needed to check their results.
llm_requests = Table(
    "llm_requests",
    metadata,
    Column("custom_id", Text, primary_key=True),
    Column("question_id", Text, nullable=False, index=True),
    Column("run_id", Integer),
    Column("model", Text, nullable=False),
    Column("slip", JSON, nullable=False),
    Column("results", JSON, nullable=False),
    Column("missed", JSON, nullable=False),
    Column("reason", Text),
)
