"""The tables of runs, their journals, schedules, model calls and circuit breakers."""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from publisher.storage.tables.columns import (
    Instant,
    Json,
    key,
    lease_epoch,
    metadata,
    numbered,
    required,
)

runs = numbered(
    "runs",
    required("workflow", Text, index=True),
    required("status", Text, index=True),
    Column("slot", Instant),
    required("dry_run", Boolean),
    lease_epoch(),
    required("created_at", Instant),
    Column("finished_at", Instant, index=True),
    Column("wake_at", Instant),
    Column("hurried_at", Instant),
    Column("fault", Json),
    Column("errand", Text),
    Column("article_id", Integer, index=True),  # that the errand works on
    required("pruned", Boolean, default=False),
    Column("snapshot", Json),  # Last, since SQLite reads through it to reach any later column.
    Index(None, "workflow", "errand"),
    UniqueConstraint("workflow", "slot"),
)

confirmations = numbered(
    "confirmations",
    required("run_id", ForeignKey("runs.id")),
    required("number", Integer, default=1),
    required("task", Text),
    required("question", Json),
    required("expires_at", Instant),
    Column("answer", Json),
    Column("answered_by", Text),
    required("printed_for", Json, default=list),
    UniqueConstraint("run_id", "task"),
)

journal = numbered(
    "journal",
    required("run_id", ForeignKey("runs.id")),
    required("key", Text),
    required("kind", Text),
    Column("data", Json),
    required("started_at", Instant),
    required("finished_at", Instant),
    UniqueConstraint("run_id", "key"),
)

schedules = Table(
    "schedules",
    metadata,
    key("workflow"),
    required("timetable", Text),
    required("since", Instant),
)

model_calls = numbered(
    "model_calls",
    Column("run_id", ForeignKey("runs.id"), index=True),  # None for the assistant's
    required("task", Text),
    required("model", Text),
    required("address", Text, index=True),
    required("input_tokens", Integer),
    required("output_tokens", Integer),
    Column("cost", Float),
    required("at", Instant, index=True),
    Column("article_id", ForeignKey("articles.id"), index=True),
    Column("failure", Text),  # the kind of error, if it gave no answer to use
    required("billed", Boolean, default=True),
)

breakers = Table(
    "breakers",
    metadata,
    key("service"),
    required("state", Json),
)
