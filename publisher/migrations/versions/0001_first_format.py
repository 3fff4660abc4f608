"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "breakers",
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("state", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("service", name="pk_breakers"),
    )
    op.create_table(
        "conversations",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("asker", sa.Text(), nullable=False),
        sa.Column("thread", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_conversations"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_conversations_asker", "conversations", ["asker"])
    op.create_table(
        "documents",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("published", sa.DateTime()),
        sa.Column("read_at", sa.DateTime(), nullable=False),
        sa.Column("passages", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_documents_workflow_identity", "documents", ["workflow", "identity"])
    op.create_table(
        "editors",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_editors"),
    )
    op.create_table(
        "images",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_images"),
    )
    op.create_table(
        "items",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("source_name", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("lead", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("published", sa.DateTime()),
        sa.Column("collected_at", sa.DateTime(), nullable=False),
        sa.Column("last_listed", sa.DateTime()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("heat", sa.Float()),
        sa.Column("standing", sa.Float()),
        sa.Column("has_page", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_items"),
        sa.UniqueConstraint("workflow", "source", "key", name="uq_items_workflow_source_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "keepsakes",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("owner", "key", name="pk_keepsakes"),
    )
    op.create_table(
        "lessons",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("articles", sa.JSON(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_lessons"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_lessons_workflow", "lessons", ["workflow"])
    op.create_table(
        "login_attempts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("editor", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_login_attempts"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_login_attempts_at", "login_attempts", ["at"])
    op.create_table(
        "memo_terms",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("memo_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("workflow", "term", "memo_id", name="pk_memo_terms"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "messages",
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("tried_at", sa.DateTime()),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("channel", "key", name="pk_messages"),
    )
    op.create_table(
        "notes",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("workflow", "key", name="pk_notes"),
    )
    op.create_table(
        "paused_sources",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workflow", "source", name="pk_paused_sources"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("slot", sa.DateTime()),
        sa.Column("dry_run", sa.Boolean(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("wake_at", sa.DateTime()),
        sa.Column("hurried_at", sa.DateTime()),
        sa.Column("fault", sa.JSON()),
        sa.Column("errand", sa.Text()),
        sa.Column("article_id", sa.Integer()),
        sa.Column("pruned", sa.Boolean(), nullable=False),
        sa.Column("snapshot", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("workflow", "slot", name="uq_runs_workflow_slot"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_article_id", "runs", ["article_id"])
    op.create_index("ix_runs_finished_at", "runs", ["finished_at"])
    op.create_index("ix_runs_status", "runs", ["status"])
    op.create_index("ix_runs_workflow", "runs", ["workflow"])
    op.create_index("ix_runs_workflow_errand", "runs", ["workflow", "errand"])
    op.create_table(
        "schedules",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("timetable", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("workflow", name="pk_schedules"),
    )
    op.create_table(
        "sources",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("polled_at", sa.DateTime(), nullable=False),
        sa.Column("last_success", sa.DateTime()),
        sa.Column("last_served", sa.DateTime()),
        sa.Column("listed", sa.Integer(), nullable=False),
        sa.Column("edition", sa.JSON(), nullable=False),
        sa.Column("breakers", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("workflow", "source", name="pk_sources"),
    )
    op.create_table(
        "studied",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("workflow", name="pk_studied"),
    )
    op.create_table(
        "syncs",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("whole_on", sa.Date()),
        sa.PrimaryKeyConstraint("workflow", "destination", name="pk_syncs"),
    )
    op.create_table(
        "articles",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("run_key", sa.Text()),
        sa.Column("topic", sa.JSON()),
        sa.Column("reason", sa.Text()),
        sa.Column("dry_run", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_articles_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_articles"),
        sa.UniqueConstraint("run_id", "run_key", name="uq_articles_run_id_run_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_articles_status", "articles", ["status"])
    op.create_index("ix_articles_workflow_created_at", "articles", ["workflow", "created_at"])
    op.create_index(
        "ix_articles_workflow_id_revision_dry_run",
        "articles",
        ["workflow", "id", "revision", "dry_run"],
    )
    op.create_index("ix_articles_workflow_status", "articles", ["workflow", "status"])
    op.create_table(
        "confirmations",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("question", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("answer", sa.JSON()),
        sa.Column("answered_by", sa.Text()),
        sa.Column("printed_for", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_confirmations_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_confirmations"),
        sa.UniqueConstraint("run_id", "task", name="uq_confirmations_run_id_task"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "episodes",
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("topics", sa.JSON(), nullable=False),
        sa.Column("titles", sa.JSON(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Float()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_episodes_run_id"),
        sa.PrimaryKeyConstraint("run_id", name="pk_episodes"),
    )
    op.create_index("ix_episodes_workflow", "episodes", ["workflow"])
    op.create_table(
        "exchanges",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "conversation_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("answer", sa.Text()),
        sa.Column("fault", sa.JSON()),
        sa.Column("proposal", sa.JSON()),
        sa.Column("decision", sa.Text()),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.ForeignKeyConstraint(
            ["conversation_id"], ["conversations.id"], name="fk_exchanges_conversation_id"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_exchanges_run_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_exchanges"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_exchanges_conversation_id", "exchanges", ["conversation_id"])
    op.create_index("ix_exchanges_finished_at", "exchanges", ["finished_at"])
    op.create_table(
        "journal",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON()),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_journal_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_journal"),
        sa.UniqueConstraint("run_id", "key", name="uq_journal_run_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "logins",
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("editor", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["editor"], ["editors.key"], name="fk_logins_editor", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("token_hash", name="pk_logins"),
    )
    op.create_index("ix_logins_editor", "logins", ["editor"])
    op.create_table(
        "article_sources",
        sa.Column(
            "article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column(
            "document_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.ForeignKeyConstraint(
            ["article_id"], ["articles.id"], name="fk_article_sources_article_id"
        ),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_article_sources_document_id"
        ),
        sa.PrimaryKeyConstraint("article_id", "number", name="pk_article_sources"),
    )
    op.create_index("ix_article_sources_document_id", "article_sources", ["document_id"])
    op.create_table(
        "covered",
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column(
            "article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_covered_article_id"),
        sa.PrimaryKeyConstraint("workflow", "identity", name="pk_covered"),
    )
    op.create_index("ix_covered_article_id", "covered", ["article_id"])
    op.create_table(
        "deliveries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("approved_revision", sa.Integer()),
        sa.Column("release_at", sa.DateTime()),
        sa.Column("resolution", sa.JSON()),
        sa.Column("bundle", sa.JSON()),
        sa.Column("asked", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("remote_id", sa.Text()),
        sa.Column("remote", sa.JSON()),
        sa.Column("staged_revision", sa.Integer()),
        sa.Column("released_revision", sa.Integer()),
        sa.Column("released_for", sa.DateTime()),
        sa.Column("touched", sa.Boolean(), nullable=False),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.Column("conflict", sa.JSON()),
        sa.Column("leftovers", sa.JSON(), nullable=False),
        sa.Column("intent", sa.JSON()),
        sa.Column("insist", sa.Boolean(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("fault", sa.JSON()),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("look_at", sa.DateTime()),
        sa.Column("changed_at", sa.DateTime()),
        sa.Column("live_at", sa.DateTime()),
        sa.Column("claim", sa.Text()),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_deliveries_article_id"),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
        sa.UniqueConstraint(
            "article_id", "destination", name="uq_deliveries_article_id_destination"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_deliveries_claimed",
        "deliveries",
        ["claim"],
        sqlite_where=sa.text("claim IS NOT NULL"),
        postgresql_where=sa.text("claim IS NOT NULL"),
    )
    op.create_index("ix_deliveries_due_at", "deliveries", ["due_at"])
    op.create_index(
        "ix_deliveries_faulty",
        "deliveries",
        ["id"],
        sqlite_where=sa.text("fault IS NOT NULL"),
        postgresql_where=sa.text("fault IS NOT NULL"),
    )
    op.create_index("ix_deliveries_live_at", "deliveries", ["live_at"])
    op.create_index("ix_deliveries_look_at", "deliveries", ["look_at"])
    op.create_index("ix_deliveries_remote_id", "deliveries", ["remote_id"])
    op.create_index("ix_deliveries_status", "deliveries", ["status"])
    op.create_index("ix_deliveries_status_live_at", "deliveries", ["status", "live_at"])
    op.create_index("ix_deliveries_url", "deliveries", ["url"])
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_events_article_id"),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_article_id", "events", ["article_id"])
    op.create_table(
        "exchange_journal",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column(
            "exchange_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON()),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["exchange_id"], ["exchanges.id"], name="fk_exchange_journal_exchange_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_exchange_journal"),
        sa.UniqueConstraint("exchange_id", "key", name="uq_exchange_journal_exchange_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "model_calls",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Float()),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("failure", sa.Text()),
        sa.Column("billed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_model_calls_article_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_model_calls_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_model_calls"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_model_calls_address", "model_calls", ["address"])
    op.create_index("ix_model_calls_article_id", "model_calls", ["article_id"])
    op.create_index("ix_model_calls_at", "model_calls", ["at"])
    op.create_index("ix_model_calls_run_id", "model_calls", ["run_id"])
    op.create_table(
        "readings",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("published", sa.Date()),
        sa.Column("dated", sa.Boolean(), nullable=False),
        sa.Column("post_id", sa.Text()),
        sa.Column("url_key", sa.Text()),
        sa.Column("title_key", sa.Text()),
        sa.Column("totals", sa.JSON(), nullable=False),
        sa.Column("reads", sa.BigInteger()),
        sa.Column("shares", sa.BigInteger()),
        sa.Column("likes", sa.BigInteger()),
        sa.Column("comments", sa.BigInteger()),
        sa.Column("follows", sa.BigInteger()),
        sa.Column("finish_rate", sa.Float()),
        sa.Column("score", sa.Float()),
        sa.Column("doubtful", sa.Boolean(), nullable=False),
        sa.Column("offered", sa.JSON(), nullable=False),
        sa.Column("declined", sa.JSON(), nullable=False),
        sa.Column("contested", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_readings_article_id"),
        sa.PrimaryKeyConstraint("id", name="pk_readings"),
        sa.UniqueConstraint(
            "workflow", "destination", "subject", name="uq_readings_workflow_destination_subject"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_readings_article_id_workflow_reads", "readings", ["article_id", "workflow", "reads"]
    )
    op.create_index(
        "ix_readings_doubtful_workflow_published", "readings", ["doubtful", "workflow", "published"]
    )
    op.create_index("ix_readings_post_id", "readings", ["post_id"])
    op.create_index("ix_readings_title_key", "readings", ["title_key"])
    op.create_index("ix_readings_url_key", "readings", ["url_key"])
    op.create_index(
        "ix_readings_workflow_published_id_contested_reads_title",
        "readings",
        ["workflow", "published", "id", "contested", "reads", "title"],
    )
    op.create_table(
        "revisions",
        sa.Column(
            "article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("title_key", sa.Text(), nullable=False),
        sa.Column("body_hash", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("view", sa.Text()),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["article_id"], ["articles.id"], name="fk_revisions_article_id"),
        sa.PrimaryKeyConstraint("article_id", "number", name="pk_revisions"),
    )
    op.create_index("ix_revisions_body_hash", "revisions", ["body_hash"])
    op.create_index("ix_revisions_title_key", "revisions", ["title_key"])
    op.create_table(
        "memos",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("article_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("revision", sa.Integer()),
        sa.Column("document_id", sa.Integer()),
        sa.Column("reading_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("day", sa.Date()),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("story", sa.Text(), nullable=False),
        sa.Column("lead", sa.Text(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["article_id"], ["articles.id"], name="fk_memos_article_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["reading_id"], ["readings.id"], name="fk_memos_reading_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_memos"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_memos_article_id_revision", "memos", ["article_id", "revision"])
    op.create_index("ix_memos_reading_id", "memos", ["reading_id"])
    op.create_index("ix_memos_workflow_day", "memos", ["workflow", "day"])
    op.create_index(
        "ix_memos_workflow_document_id_revision", "memos", ["workflow", "document_id", "revision"]
    )
    op.create_index("ix_memos_workflow_id_title", "memos", ["workflow", "id", "title"])
    op.create_table(
        "memo_vectors",
        sa.Column("memo_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("workflow", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("sketch", sa.LargeBinary(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["memo_id"], ["memos.id"], name="fk_memo_vectors_memo_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("memo_id", name="pk_memo_vectors"),
    )
    op.create_index(
        "ix_memo_vectors_workflow_model_memo_id_sketch",
        "memo_vectors",
        ["workflow", "model", "memo_id", "sketch"],
    )
