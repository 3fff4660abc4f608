"""The tables of sources, and of the items and documents read from them."""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from publisher.storage.tables.columns import Instant, Json, key, metadata, numbered, required

sources = Table(
    "sources",
    metadata,
    key("workflow"),
    key("source"),
    Column("name", Text),
    required("polled_at", Instant),
    Column("last_success", Instant),
    Column("last_served", Instant),
    required("listed", Integer),
    required("edition", Json),
    required("breakers", Json),
)

# Apart from `sources`, whose rows a poll overwrites and time deletes.
paused_sources = Table("paused_sources", metadata, key("workflow"), key("source"))

items = numbered(
    "items",
    required("workflow", Text),
    required("source", Text),
    required("key", Text),
    required("source_name", Text),
    required("identity", Text),
    required("title", Text),
    required("lead", Text),
    Column("url", Text),
    Column("published", Instant),
    required("collected_at", Instant),
    Column("last_listed", Instant),  # empty while its source still lists it
    required("digest", Text),
    Column("heat", Float),
    Column("standing", Float),
    required("has_page", Boolean),
    required("text", Text),
    UniqueConstraint("workflow", "source", "key"),
)

documents = numbered(
    "documents",
    required("workflow", Text),
    required("identity", Text),
    required("title", Text),
    Column("url", Text),
    required("site", Text),
    Column("published", Instant),
    required("read_at", Instant),
    required("passages", Json),
    Index(None, "workflow", "identity"),
)
