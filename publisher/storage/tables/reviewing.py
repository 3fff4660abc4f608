"""The tables of articles, their revisions and deliveries, and the key-value store."""

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from publisher.storage.tables.columns import (
    Instant,
    Json,
    MessageText,
    key,
    lease_epoch,
    metadata,
    numbered,
    required,
)

articles = numbered(
    "articles",
    required("workflow", Text),
    required("status", Text, index=True),
    required("origin", Text),
    required("language", Text),
    required("title", Text),
    required("created_at", Instant),
    required("revision", Integer, default=0),
    Column("run_id", ForeignKey("runs.id")),
    Column("run_key", Text),
    Column("topic", Json),
    Column("reason", MessageText),
    required("dry_run", Boolean, default=False),
    UniqueConstraint("run_id", "run_key"),
    Index(None, "workflow", "created_at"),
    Index(None, "workflow", "status"),
    Index(None, "workflow", "id", "revision", "dry_run"),  # Memory checks these at every search.
)

article_sources = Table(
    "article_sources",
    metadata,
    key("article_id", ForeignKey("articles.id")),
    key("number", Integer),
    required("document_id", ForeignKey("documents.id"), index=True),
)

# By identity, not item id, so that a story stays covered after its items are pruned.
covered = Table(
    "covered",
    metadata,
    key("workflow"),
    key("identity"),
    required("article_id", ForeignKey("articles.id"), index=True),
)

revisions = Table(
    "revisions",
    metadata,
    key("article_id", ForeignKey("articles.id")),
    key("number", Integer),
    required("title_key", Text, index=True),
    required("body_hash", Text, index=True),
    required("author", Text),
    required("created_at", Instant),
    required("origin", Text),
    required("notice", Text),
    Column("view", Text),
    required("report", Json),
    required("content", Json),
)

images = Table(
    "images",
    metadata,
    key("id"),
    required("media_type", Text),
    required("width", Integer),
    required("height", Integer),
    required("data", LargeBinary),
)

events = numbered(
    "events",
    required("article_id", ForeignKey("articles.id"), index=True),
    required("at", Instant),
    required("actor", Text),
    required("action", Text),
    required("detail", Json),
)

_CLAIMED = text("lease_holder IS NOT NULL")
_FAULTY = text("fault IS NOT NULL")

deliveries = numbered(
    "deliveries",
    required("article_id", ForeignKey("articles.id")),
    required("destination", Text),
    required("key", Text),
    required("status", Text, index=True),
    Column("approved_revision", Integer),
    Column("release_at", Instant),
    Column("resolution", Json),
    Column("bundle", Json),
    required("asked", Integer, default=0),
    Column("url", Text, index=True),
    Column("remote_id", Text, index=True),
    Column("remote", Json),
    Column("staged_revision", Integer),
    Column("released_revision", Integer),
    Column("released_for", Instant),
    required("touched", Boolean, default=False),
    required("closed", Boolean, default=False),
    Column("conflict", Json),
    required("leftovers", Json, default=[]),
    Column("intent", Json),
    required("insist", Boolean, default=False),
    required("attempts", Integer, default=0),
    Column("fault", Json),
    Column("due_at", Instant, index=True),
    Column("look_at", Instant, index=True),
    Column("changed_at", Instant),
    Column("live_at", Instant, index=True),
    Column("lease_holder", Text),  # the job that is working on it
    Column("site", Text),
    required("unconfirmed", Json, server_default="[]"),
    Column("undone", Json),
    Column("watch_at", Instant, index=True),
    lease_epoch(server_default="0"),
    UniqueConstraint("article_id", "destination"),
    Index(None, "status", "live_at"),
    Index("ix_deliveries_faulty", "id", sqlite_where=_FAULTY, postgresql_where=_FAULTY),
    # With the unclaimed in it, SQLite would read them all to find the few that are due.
    Index(
        "ix_deliveries_claimed", "lease_holder", sqlite_where=_CLAIMED, postgresql_where=_CLAIMED
    ),
)

keepsakes = Table(
    "keepsakes",
    metadata,
    key("owner"),
    key("key"),
    required("value", Text),
    Column("expires_at", Instant),
)
