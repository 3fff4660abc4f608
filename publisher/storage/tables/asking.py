"""The tables of conversations with the assistant."""

from sqlalchemy import Column, ForeignKey, Text, UniqueConstraint

from publisher.storage.tables.columns import Instant, Json, numbered, required

conversations = numbered(
    "conversations",
    required("asker", Text, index=True),
    required("thread", Json),  # what the model is told of it
)

exchanges = numbered(
    "exchanges",
    required("conversation_id", ForeignKey("conversations.id"), index=True),
    required("question", Text),
    required("asked_at", Instant),
    Column("finished_at", Instant, index=True),
    Column("answer", Text),
    Column("fault", Json),
    Column("proposal", Json),
    Column("decision", Text),
    Column("run_id", ForeignKey("runs.id", ondelete="SET NULL")),  # that its proposal started
)

exchange_journal = numbered(
    "exchange_journal",
    required("exchange_id", ForeignKey("exchanges.id")),
    required("key", Text),
    required("kind", Text),
    Column("data", Json),
    required("started_at", Instant),
    required("finished_at", Instant),
    UniqueConstraint("exchange_id", "key"),
)
