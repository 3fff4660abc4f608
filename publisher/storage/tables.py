"""The schema. Every change to it needs a migration.

A few tables have a plainer name here than in SQL, where `db copy` reports the released names.
"""

from typing import Any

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
    text,
)

from publisher.storage.columns import (
    Instant,
    Json,
    MessageText,
    key,
    lease_epoch,
    numbered,
    required,
)
from publisher.storage.columns import metadata as metadata
from publisher.storage.marks import change_mark

# Runs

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
    Column("skip_backoff_before", Instant),
    Column("fault", Json),
    Column("follow_up", Text),
    Column("article_id", Integer, index=True),  # that the follow-up works on
    required("pruned", Boolean, default=False),
    Column("writer", Text),  # the last login with a writer's rights to start, confirm or retry it
    Column("snapshot", Json),  # Last, since SQLite reads through it to reach any later column.
    Index("ix_runs_workflow_errand", "workflow", "follow_up"),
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

pauses = Table(
    "pauses",
    metadata,
    key("workflow"),
    required("paused_by", Text),
    Column("until", Instant),  # None until someone ends it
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

checker_records = Table(
    "checker_records",
    metadata,
    key("model"),
    key("subject"),  # an article's id, or the hash of a text that is not stored
    required("planted", Integer),
    required("caught", Integer),
    required("handed_over", Integer),  # 0 or 1
    required("replies", Json),  # those that are counted
)

breakers = Table(
    "breakers",
    metadata,
    key("service"),
    required("state", Json),
)


# Sources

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
    required("cache_validators", Json),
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
    Column("markup", Text),
    Column("omissions", Json),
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
    required("links", Json, server_default="[]"),
    required("pictures", Json, server_default="[]"),
    required("from_page", Boolean, server_default="0"),
    required("provenance", Text, server_default="web"),
    required("omissions", Json, server_default="[]"),
    Index(None, "workflow", "identity"),
)


# Articles and their deliveries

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
    Column("original_id", Integer, index=True, unique=True),  # that it is an edition of
    UniqueConstraint("run_id", "run_key"),
    Index(None, "workflow", "created_at"),
    Index(None, "workflow", "status"),
    Index(None, "workflow", "id", "revision", "dry_run"),
    *change_mark("articles", "to_archive"),
    *change_mark("articles", "to_index"),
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
    required("by_writer", Boolean, server_default="0"),  # so no editor has vouched for it
    required("created_at", Instant),
    required("origin", Text),
    required("notice", Text),
    Column("view", Text),
    required("report", Json),
    required("content", Json),
)

source_alerts = numbered(
    "source_alerts",
    required("article_id", ForeignKey("articles.id"), index=True),
    required("url", Text),
    required("site", Text),
    required("found_at", Instant),
    required("changes", Json),
    Column("closed_by", Text),
)

watched_pages = Table(
    "watched_pages",
    metadata,
    key("url"),
    Column("asked_at", Instant),
    required("state", Json),
)

card_sets = Table(
    "card_sets",
    metadata,
    key("article_id", ForeignKey("articles.id")),
    required("key", Text),
    required("version", Integer),
    required("revision", Integer),
    required("author", Text),
    required("deck", Json),
    required("report", Json),
    required("sent", Json),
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

picture_searches = Table(
    "picture_searches",
    metadata,
    key("article_id", ForeignKey("articles.id")),
    required("at", Instant),
    required("search", Json),
)

picture_thumbnails = Table(
    "picture_thumbnails",
    metadata,
    key("article_id", ForeignKey("articles.id")),
    key("key"),
    required("data", LargeBinary),
)

picture_choices = Table(
    "picture_choices",
    metadata,
    key("article_id", ForeignKey("articles.id")),
    key("image_id"),
    required("choice", Json),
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
    required("by_paste", Boolean, server_default="0"),
    Column("copied", Json),
    Column("inferred", Json),
    required("house", Json, server_default="{}"),
    Column("watch_at", Instant, index=True),
    lease_epoch(server_default="0"),
    *change_mark("deliveries", "to_archive"),
    UniqueConstraint("article_id", "destination"),
    Index(None, "status", "live_at"),
    Index("ix_deliveries_faulty", "id", sqlite_where=_FAULTY, postgresql_where=_FAULTY),
    # With the unclaimed in it, SQLite would read them all to find the few that are due.
    Index(
        "ix_deliveries_claimed", "lease_holder", sqlite_where=_CLAIMED, postgresql_where=_CLAIMED
    ),
)

key_values = Table(
    "keepsakes",
    metadata,
    key("owner"),
    key("key"),
    required("value", Text),
    Column("expires_at", Instant),
)


# Memory and readership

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
lesson_progress = Table(
    "studied",
    metadata,
    key("workflow"),
    required("event_id", Integer),
)


def _post_key() -> list[Column[Any]]:
    """Declare the columns of a `PostKey`, by which observations and decisions name their post."""
    return [
        required("destination", Text, default=""),
        Column("post_id", Text, index=True),
        Column("url_key", Text, index=True),
        Column("title_key", Text, index=True),
        Column("published", Date),
        Column("article_id", ForeignKey("articles.id"), index=True),
    ]


# The log of readership: each import with its rows, and each decision with the posts it is about.
read_entries = numbered(
    "read_entries",
    required("origin", Text),
    required("workflow", Text),
    required("destination", Text, default=""),
    required("name", Text, default=""),
    required("editor", Text, default=""),
    required("made_at", Instant),
    required("posts", Integer, default=0),
    Column("decision", Text),
    required("undone", Boolean, default=False),
    required("folded", Boolean, default=False),
    Index(None, "origin", "folded"),
)

read_observations = numbered(
    "read_observations",
    required("entry_id", ForeignKey("read_entries.id"), index=True),
    required("workflow", Text),
    *_post_key(),
    required("title", Text),
    Column("url", Text),
    required("seen_on", Date),
    required("figures", Json, default=[]),
    required("day_known", Boolean, default=False),
    required("year_guessed", Boolean, server_default="0"),
    Column("shares", BigInteger),
    Column("likes", BigInteger),
    Column("comments", BigInteger),
    Column("follows", BigInteger),
    Column("finish_rate", Float),
    Index(None, "published", "seen_on"),
)

read_decisions = numbered(
    "read_decisions",
    required("entry_id", ForeignKey("read_entries.id"), index=True),
    required("verdict", Text),
    *_post_key(),
    Column("target_id", ForeignKey("articles.id"), index=True),
    required("reads", Json, default=[]),
)

# Derived: finds an article by any post id, address or title that it has had.
read_links = Table(
    "read_links", metadata, key("article_id", Integer), key("link"), Index(None, "link")
)

# Derived from the log and our articles, by `readership/derivation/`.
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
    required("contested", Boolean, default=False),
    Column("question", Text, index=True),
    Column("asked_by", Integer),
    Column("twins", Json),
    Column("lower", BigInteger),
    *change_mark("readings", "to_index"),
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
    Column("error", MessageText),  # that cut the last sync short
)

# What a post says is in its copies. These columns only find and order it.
archive_posts = numbered(
    "archive_posts",
    Column("article_id", ForeignKey("articles.id")),
    Column("revision", Integer),
    required("by_model", Boolean, default=False),
    required("title_key", Text),
    Column("text_hash", Text, index=True),
    Column("published", Instant, index=True),
    required("language", Text),
    Index(None, "article_id", "revision"),
    Index(None, "title_key", "published"),
)

archive_imports = numbered(
    "archive_imports",
    required("source", Text),
    Column("destination", Text),
    required("status", Text),
    required("started_by", Text),
    required("started_at", Instant),
    required("active_at", Instant),
    required("tally", Json),
    Column("error", MessageText),
    Column("follow_at", Instant),  # when to look for the destination's new posts
    lease_epoch(),
)

archive_copies = numbered(
    "archive_copies",
    required("post_id", ForeignKey("archive_posts.id", ondelete="CASCADE"), index=True),
    Column("import_id", ForeignKey("archive_imports.id"), index=True),
    required("key", Text, index=True),
    required("route", Text),
    required("digest", Text),
    Column("url", Text),
    Column("url_key", Text, index=True),
    Column("destination", Text),
    Column("published", Instant),
    Column("modified", Instant),
    required("title", Text),
    required("categories", Json),
    required("tags", Json),
    required("text", Text),
)

# The id of each post that has left, by a hash of what names it, so that links work if it returns.
archive_departures = Table(
    "archive_departures", metadata, key("name_hash"), required("post_id", Integer)
)

# The search index. All of it is derived from articles, readings, notes and the archive.
search_entries = numbered(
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
    Column("post_id", BigInteger, index=True),  # of the archive
    Index(None, "article_id", "revision"),
    Index(None, "workflow", "day"),
    Index(None, "workflow", "id", "title"),
    Index(None, "workflow", "document_id", "revision"),
)

search_postings = Table(
    "memo_postings",
    metadata,
    key("workflow"),
    key("bucket", Integer),
    key("block", Integer),
    required("postings", LargeBinary),
)

search_vectors = Table(
    "memo_vectors",
    metadata,
    key("entry_id", ForeignKey("memos.id", ondelete="CASCADE", name="fk_memo_vectors_memo_id")),
    required("workflow", Text),
    required("model", Text),
    required("sketch", LargeBinary),
    required("vector", LargeBinary),
    # A scan reads no whole vector.
    Index(
        "ix_memo_vectors_workflow_model_memo_id_sketch", "workflow", "model", "entry_id", "sketch"
    ),
)


# Editors, and what they are told and ask

editors = Table(
    "editors",
    metadata,
    key("key"),  # the name, without differences of case
    required("name", Text),
    required("password_hash", Text),
    required("created_at", Instant),
    required("role", Text, server_default="editor"),
    Column("removed_at", Instant),  # The row stays a while, so that this can be undone.
)

logins = Table(
    "logins",
    metadata,
    key("token_hash"),
    required("editor", ForeignKey("editors.key", ondelete="CASCADE"), index=True),
    required("expires_at", Instant),
)

messages = Table(
    "messages",
    metadata,
    key("channel"),  # a hash of its address, which is a secret
    key("key"),
    lease_epoch(),
    Column("due_at", Instant),  # None once it is handed over, or passed over as history
    Column("tried_at", Instant),
    Column("error", MessageText),
)

setting_changes = numbered(
    "setting_changes",
    required("at", Instant),
    required("editor", Text),
    required("subject", MessageText),
    required("summary", MessageText),
)

login_attempts = numbered(
    "login_attempts",
    required("editor", Text),
    required("address", Text),
    required("at", Instant, index=True),
)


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
