"""The schema. Every change to it needs a migration."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class Instant(TypeDecorator[datetime]):
    """Stored as UTC with no zone, since SQLite keeps none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
Json = JSON(none_as_null=True)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _numbered(name: str, *parts: Any) -> Table:
    # People and journals remember ids, so a deleted row's id is never given out again.
    return Table(name, metadata, _key("id", Integer), *parts, sqlite_autoincrement=True)


runs = _numbered(
    "runs",
    _required("workflow", Text),
    _required("status", Text, index=True),
    Column("slot", Instant),
    _required("dry_run", Boolean),
    _required("epoch", Integer, default=0),
    Column("snapshot", Json),
    _required("created_at", Instant),
    Column("finished_at", Instant),
    Column("wake_at", Instant),
    Column("hurried_at", Instant),
    Column("fault", Json),
    Column("errand", Text),
    UniqueConstraint("workflow", "slot"),
)

confirmations = Table(
    "confirmations",
    metadata,
    _key("run_id", ForeignKey("runs.id")),
    _key("task"),
    _required("question", Json),
    _required("expires_at", Instant),
    Column("answer", Json),
    Column("answered_by", Text),
)

journal = _numbered(
    "journal",
    _required("run_id", ForeignKey("runs.id")),
    _required("key", Text),
    _required("kind", Text),
    Column("data", Json),
    _required("started_at", Instant),
    _required("finished_at", Instant),
    UniqueConstraint("run_id", "key"),
)

schedules = Table(
    "schedules",
    metadata,
    _key("workflow"),
    _required("timetable", Text),
    _required("since", Instant),
)

model_calls = _numbered(
    "model_calls",
    _required("run_id", ForeignKey("runs.id"), index=True),
    _required("task", Text),
    _required("model", Text),
    _required("address", Text, index=True),
    _required("input_tokens", Integer),
    _required("output_tokens", Integer),
    Column("cost", Float),
    _required("at", Instant, index=True),
    Column("article_id", ForeignKey("articles.id"), index=True),
    Column("failure", Text),  # the kind of error, if it gave no answer to use
    _required("billed", Boolean, default=True),
)

breakers = Table(
    "breakers",
    metadata,
    _key("service"),
    _required("state", Json),
)

sources = Table(
    "sources",
    metadata,
    _key("workflow"),
    _key("source"),
    Column("name", Text),
    _required("polled_at", Instant),
    Column("last_success", Instant),
    Column("last_served", Instant),
    _required("listed", Integer),
    _required("edition", Json),
    _required("breakers", Json),
)

items = _numbered(
    "items",
    _required("workflow", Text),
    _required("source", Text),
    _required("key", Text),
    _required("source_name", Text),
    _required("identity", Text),
    _required("title", Text),
    _required("lead", Text),
    Column("url", Text),
    Column("published", Instant),
    _required("collected_at", Instant),
    Column("last_listed", Instant),  # empty while its source still lists it
    _required("digest", Text),
    Column("heat", Float),
    Column("standing", Float),
    _required("has_page", Boolean),
    _required("text", Text),
    UniqueConstraint("workflow", "source", "key"),
)

documents = _numbered(
    "documents",
    _required("workflow", Text),
    _required("identity", Text),
    _required("title", Text),
    Column("url", Text),
    _required("site", Text),
    Column("published", Instant),
    _required("read_at", Instant),
    _required("passages", Json),
    Index(None, "workflow", "identity"),
)

articles = _numbered(
    "articles",
    _required("workflow", Text, index=True),
    _required("status", Text, index=True),
    _required("origin", Text),
    _required("language", Text),
    _required("title", Text),
    _required("created_at", Instant),
    _required("revision", Integer, default=0),
    Column("run_id", ForeignKey("runs.id")),
    Column("run_key", Text),
    Column("topic", Json),
    Column("reason", Text),
    _required("dry_run", Boolean, default=False),
    UniqueConstraint("run_id", "run_key"),
    Index(None, "workflow", "created_at"),
)

article_sources = Table(
    "article_sources",
    metadata,
    _key("article_id", ForeignKey("articles.id")),
    _key("number", Integer),
    _required("document_id", ForeignKey("documents.id"), index=True),
)

# By identity, not item id, so that a story stays covered after its items are pruned.
covered = Table(
    "covered",
    metadata,
    _key("workflow"),
    _key("identity"),
    _required("article_id", ForeignKey("articles.id"), index=True),
)

revisions = Table(
    "revisions",
    metadata,
    _key("article_id", ForeignKey("articles.id")),
    _key("number", Integer),
    _required("title_key", Text, index=True),
    _required("body_hash", Text, index=True),
    _required("author", Text),
    _required("created_at", Instant),
    _required("origin", Text),
    _required("notice", Text),
    Column("view", Text),
    _required("report", Json),
    _required("content", Json),
)

images = Table(
    "images",
    metadata,
    _key("id"),
    _required("media_type", Text),
    _required("width", Integer),
    _required("height", Integer),
    _required("data", LargeBinary),
)

events = _numbered(
    "events",
    _required("article_id", ForeignKey("articles.id"), index=True),
    _required("at", Instant),
    _required("actor", Text),
    _required("action", Text),
    _required("detail", Json),
)

deliveries = _numbered(
    "deliveries",
    _required("article_id", ForeignKey("articles.id")),
    _required("destination", Text),
    _required("key", Text),
    _required("status", Text, index=True),
    Column("approved_revision", Integer),
    Column("release_at", Instant),
    Column("resolution", Json),
    Column("bundle", Json),
    _required("asked", Integer, default=0),
    Column("url", Text, index=True),
    Column("remote_id", Text, index=True),
    Column("remote", Json),
    Column("staged_revision", Integer),
    Column("released_revision", Integer),
    Column("released_for", Instant),
    _required("touched", Boolean, default=False),
    _required("closed", Boolean, default=False),
    Column("conflict", Json),
    _required("leftovers", Json, default=[]),
    Column("intent", Json),
    _required("insist", Boolean, default=False),
    _required("attempts", Integer, default=0),
    Column("fault", Json),
    Column("due_at", Instant, index=True),
    Column("look_at", Instant, index=True),
    Column("changed_at", Instant),
    Column("live_at", Instant, index=True),
    Column("claim", Text),
    UniqueConstraint("article_id", "destination"),
)

keepsakes = Table(
    "keepsakes",
    metadata,
    _key("owner"),
    _key("key"),
    _required("value", Text),
    Column("expires_at", Instant),
)

notes = Table(
    "notes",
    metadata,
    _key("workflow"),
    _key("key"),
    _required("value", Text),
    _required("updated_at", Instant),
)

episodes = Table(
    "episodes",
    metadata,
    _key("run_id", ForeignKey("runs.id")),
    _required("workflow", Text, index=True),
    _required("at", Instant),
    _required("outcome", Text),
    _required("topics", Json),
    _required("titles", Json),
    _required("tokens", Integer),
    Column("cost", Float),
)

lessons = _numbered(
    "lessons",
    _required("workflow", Text, index=True),
    _required("text", Text),
    _required("pinned", Boolean, default=False),
    _required("deleted", Boolean, default=False),  # kept, so that it is not learnt again
    _required("articles", Json),
    _required("updated_at", Instant),
)

# How far each workflow's lessons have been drawn from its events.
studied = Table(
    "studied",
    metadata,
    _key("workflow"),
    _required("event_id", Integer),
)

readings = _numbered(
    "readings",
    _required("workflow", Text),
    _required("destination", Text, default=""),
    _required("subject", Text),
    Column("article_id", ForeignKey("articles.id"), index=True),
    _required("title", Text),
    Column("url", Text),
    Column("published", Date),
    _required("dated", Boolean, default=False),
    Column("post_id", Text, index=True),
    Column("url_key", Text, index=True),
    Column("title_key", Text, index=True),
    _required("totals", Json, default={}),
    Column("reads", BigInteger),
    Column("shares", BigInteger),
    Column("likes", BigInteger),
    Column("comments", BigInteger),
    Column("follows", BigInteger),
    Column("finish_rate", Float),
    Column("score", Float),
    _required("doubtful", Boolean, default=False, index=True),
    _required("offered", Json, default=[]),
    _required("declined", Json, default=[]),
    _required("contested", Boolean, default=False),
    UniqueConstraint("workflow", "destination", "subject"),
    Index(None, "workflow", "published"),
)

syncs = Table(
    "syncs",
    metadata,
    _key("workflow"),
    _key("destination"),
    _required("due_at", Instant),
    Column("whole_on", Date),  # the last day on which nothing was missed
)
