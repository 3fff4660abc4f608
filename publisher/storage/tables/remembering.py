"""The tables of memory, readership and the search index."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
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

notes = Table(
    "notes",
    metadata,
    key("workflow"),
    key("key"),
    required("value", Text),
    required("pinned", Boolean, default=False),
    required("updated_at", Instant),
)

episodes = Table(
    "episodes",
    metadata,
    key("run_id", ForeignKey("runs.id")),
    required("workflow", Text, index=True),
    required("at", Instant),
    required("outcome", Text),
    required("topics", Json),
    required("titles", Json),
    required("tokens", Integer),
    Column("cost", Float),
)

lessons = numbered(
    "lessons",
    required("workflow", Text, index=True),
    required("text", Text),
    required("pinned", Boolean, default=False),
    required("deleted", Boolean, default=False),  # kept, so that it is not learnt again
    required("articles", Json),
    required("updated_at", Instant),
)

# How far each workflow's lessons have been drawn from its events.
studied = Table(
    "studied",
    metadata,
    key("workflow"),
    required("event_id", Integer),
)

readings = numbered(
    "readings",
    required("workflow", Text),
    required("destination", Text, default=""),
    required("subject", Text),
    Column("article_id", ForeignKey("articles.id")),
    required("title", Text),
    Column("url", Text),
    Column("published", Date),
    required("dated", Boolean, default=False),
    Column("post_id", Text, index=True),
    Column("url_key", Text, index=True),
    Column("title_key", Text, index=True),
    required("totals", Json, default={}),
    Column("reads", BigInteger),
    Column("shares", BigInteger),
    Column("likes", BigInteger),
    Column("comments", BigInteger),
    Column("follows", BigInteger),
    Column("finish_rate", Float),
    Column("score", Float),
    required("doubtful", Boolean, default=False),
    required("offered", Json, default=[]),
    required("declined", Json, default=[]),
    required("contested", Boolean, default=False),
    UniqueConstraint("workflow", "destination", "subject"),
    Index(None, "article_id", "workflow", "reads"),
    Index(None, "doubtful", "workflow", "published"),
    # A search of titles reads no whole row.
    Index(None, "workflow", "published", "id", "contested", "reads", "title"),
)

syncs = Table(
    "syncs",
    metadata,
    key("workflow"),
    key("destination"),
    required("due_at", Instant),
    Column("whole_on", Date),  # the last day on which nothing was missed
    lease_epoch(server_default="0"),
)

# The search index. All of it is derived from articles, readings and notes.
memos = numbered(
    "memos",
    required("workflow", Text),
    Column("article_id", ForeignKey("articles.id", ondelete="CASCADE")),
    Column("revision", Integer),
    Column("document_id", Integer),
    Column("reading_id", ForeignKey("readings.id", ondelete="CASCADE"), index=True),
    Column("day", Date),
    required("title", Text),
    required("story", Text),
    required("lead", Text),
    required("terms", Text),
    Index(None, "article_id", "revision"),
    Index(None, "workflow", "day"),
    Index(None, "workflow", "id", "title"),
    Index(None, "workflow", "document_id", "revision"),
)

memo_terms = Table(
    "memo_terms",
    metadata,
    key("workflow"),
    key("term"),
    key("memo_id", Integer),
    sqlite_with_rowid=False,
)

memo_vectors = Table(
    "memo_vectors",
    metadata,
    key("memo_id", ForeignKey("memos.id", ondelete="CASCADE")),
    required("workflow", Text),
    required("model", Text),
    required("sketch", LargeBinary),
    required("vector", LargeBinary),
    Index(None, "workflow", "model", "memo_id", "sketch"),  # A scan reads no whole vector.
)
