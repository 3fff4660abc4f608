"""Brings format 0001 up to the second format, one function for each change."""

import re
import struct
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any
from zlib import crc32

import sqlalchemy as sa
from alembic import op

from publisher.migrations.readings_of_0001 import load_guessed_times, log_readings

revision = "0002"
down_revision = "0001"

_RENAMED_COLUMNS = (
    ("messages", "attempts", "epoch"),
    ("deliveries", "claim", "lease_holder"),
    ("runs", "errand", "follow_up"),
    ("runs", "hurried_at", "skip_backoff_before"),
    ("sources", "edition", "cache_validators"),
    ("memo_vectors", "memo_id", "entry_id"),
)
_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_Json = sa.JSON(none_as_null=True)
deliveries = sa.table(
    "deliveries",
    sa.column("id"),
    sa.column("key"),
    sa.column("site"),
    sa.column("staged_revision"),
    sa.column("release_at", sa.DateTime()),
    *(sa.column(name, _Json) for name in ("remote", "conflict", "intent", "unconfirmed")),
)
key_values = sa.table("keepsakes", sa.column("owner"), sa.column("key"))


def upgrade() -> None:
    op.add_column("deliveries", sa.Column("site", sa.Text()))
    op.add_column(
        "deliveries", sa.Column("unconfirmed", sa.JSON(), nullable=False, server_default="[]")
    )
    op.add_column("deliveries", sa.Column("undone", sa.JSON()))
    op.add_column("deliveries", sa.Column("watch_at", sa.DateTime()))
    op.create_index("ix_deliveries_watch_at", "deliveries", ["watch_at"])
    for table in ("deliveries", "syncs"):
        op.add_column(table, sa.Column("epoch", sa.Integer(), nullable=False, server_default="0"))
    for table, old, new in _RENAMED_COLUMNS:
        op.alter_column(table, old, new_column_name=new)
    op.create_table(
        "checker_records",
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("subject", sa.Text(), primary_key=True),
        sa.Column("planted", sa.Integer(), nullable=False),
        sa.Column("caught", sa.Integer(), nullable=False),
        sa.Column("handed_over", sa.Integer(), nullable=False),
        sa.Column("replies", sa.JSON(), nullable=False),
    )
    _add_readership_log()
    log_readings(op.get_bind())
    op.drop_column("readings", "declined")
    _add_links()
    _add_house_styles()
    _add_pictures()
    _add_cards()
    _add_own_reporting()
    _add_source_alerts()
    _add_archive()
    _pack_search_terms(op.get_bind())
    _add_editions()
    _add_setting_changes()
    _add_pauses_and_sync_errors()
    _add_roles()
    _add_pasting()
    _add_change_marks()
    _upgrade_deliveries(op.get_bind())
    _add_inferred_deliveries(op.get_bind())
    _key_wechat_records_by_app_id(op.get_bind())


def _add_change_marks() -> None:
    """Add the columns of `storage/marks.py`. Every row starts marked, so each is compared once."""
    for table, name in (
        ("articles", "to_archive"),
        ("articles", "to_index"),
        ("deliveries", "to_archive"),
        ("readings", "to_index"),
    ):
        op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default="1"))
        op.create_index(
            f"ix_{table}_{name}",
            table,
            ["id"],
            sqlite_where=sa.text(f"{name} = 1"),
            postgresql_where=sa.text(name),
        )


def _add_inferred_deliveries(connection: sa.Connection) -> None:
    """Let each delivery that readership alone marked live follow the readings from now on.

    How it stood before was not kept, so it would go back to a draft that is gone.
    """
    op.add_column("deliveries", sa.Column("inferred", sa.JSON()))
    named = ("id", "article_id", "destination", "key", "staged_revision", "released_revision")
    posts = sa.table(
        "deliveries",
        *map(sa.column, (*named, "status")),
        *(sa.column(name, sa.DateTime()) for name in ("live_at", "changed_at")),
        *(sa.column(name, _Json) for name in ("remote", "resolution", "inferred")),
    )
    events = sa.table(
        "events",
        *map(sa.column, ("id", "article_id", "actor", "action")),
        sa.column("detail", _Json),
    )
    waiting = posts.c.resolution["by"].as_string() == "readership"
    connection.execute(sa.update(posts).where(waiting).values(resolution=None))
    answers = sa.select(events).where(events.c.action == "resolved").order_by(events.c.id)
    last_word = {
        (each.article_id, each.detail.get("destination")): each.actor
        for each in connection.execute(answers)
    }
    guessed = load_guessed_times(connection)
    live = sa.select(posts).where(posts.c.status == "live", posts.c.live_at.is_not(None))
    for post in connection.execute(live).all():
        if post.remote and last_word.get((post.article_id, post.destination)) == "readership":
            live_at = post.live_at.replace(tzinfo=UTC).isoformat()
            gone_at = guessed.get((post.article_id, post.destination), post.live_at)
            before = {name: getattr(post, name) for name in named} | {
                "status": "manual",
                "closed": True,
                "remote": post.remote | {"status": "manual", "url": None},
                "changed_at": gone_at.replace(tzinfo=UTC).isoformat(),
            }
            inferred = {"before": before, "day": None, "live_at": live_at}
            marked = sa.update(posts).filter_by(id=post.id)
            connection.execute(marked.values(inferred=inferred, changed_at=gone_at))


def _add_pasting() -> None:
    """Let a delivery go by copy and paste, and keep the revision that was copied."""
    op.add_column(
        "deliveries", sa.Column("by_paste", sa.Boolean(), nullable=False, server_default="0")
    )
    op.add_column("deliveries", sa.Column("copied", sa.JSON()))


def _add_pauses_and_sync_errors() -> None:
    """Let a workflow be paused, and a readership sync keep its error for Today."""
    op.create_table(
        "pauses",
        sa.Column("workflow", sa.Text(), primary_key=True),
        sa.Column("paused_by", sa.Text(), nullable=False),
        sa.Column("until", sa.DateTime()),
    )
    op.add_column("syncs", sa.Column("error", sa.Text()))


def _add_setting_changes() -> None:
    op.create_table(
        "setting_changes",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("editor", "subject", "summary")),
        sqlite_autoincrement=True,
    )


def _add_links() -> None:
    """Let items keep their HTML, and documents the links to what they rest on."""
    op.add_column("items", sa.Column("markup", sa.Text()))
    op.add_column("documents", sa.Column("links", sa.JSON(), nullable=False, server_default="[]"))


def _add_pictures() -> None:
    """Add the pictures that sources show, the candidates for an article, and the chosen ones."""
    op.add_column(
        "documents", sa.Column("pictures", sa.JSON(), nullable=False, server_default="[]")
    )
    tables: dict[str, list[sa.Column[Any]]] = {
        "picture_searches": [
            sa.Column("at", sa.DateTime(), nullable=False),
            sa.Column("search", sa.JSON(), nullable=False),
        ],
        "picture_thumbnails": [
            sa.Column("key", sa.Text(), primary_key=True),
            sa.Column("data", sa.LargeBinary(), nullable=False),
        ],
        "picture_choices": [
            sa.Column("image_id", sa.Text(), primary_key=True),
            sa.Column("choice", sa.JSON(), nullable=False),
        ],
    }
    for name, columns in tables.items():
        article = sa.ForeignKey("articles.id", name=f"fk_{name}_article_id")
        first = sa.Column("article_id", _Id, article, primary_key=True, autoincrement=False)
        op.create_table(name, first, *columns)


def _add_house_styles() -> None:
    """Let each delivery record the header, footer and link that its post holds."""
    op.add_column("deliveries", sa.Column("house", sa.JSON(), nullable=False, server_default="{}"))


def _add_own_reporting() -> None:
    """Record where a document came from, and how much of it was off the record."""
    op.add_column("items", sa.Column("omissions", sa.JSON()))
    for column in (
        sa.Column("provenance", sa.Text(), nullable=False, server_default="web"),
        sa.Column("omissions", sa.JSON(), nullable=False, server_default="[]"),
    ):
        op.add_column("documents", column)


def _add_cards() -> None:
    """Give articles their picture cards."""
    article = sa.ForeignKey("articles.id", name="fk_card_sets_article_id")
    op.create_table(
        "card_sets",
        sa.Column("article_id", _Id, article, primary_key=True, autoincrement=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("deck", "report", "sent")),
    )


def _add_editions() -> None:
    op.add_column("articles", sa.Column("original_id", sa.Integer()))
    op.create_index("ix_articles_original_id", "articles", ["original_id"], unique=True)


def _add_roles() -> None:
    """Make every login an editor, and let runs and revisions say that they are a writer's."""
    op.add_column("runs", sa.Column("writer", sa.Text()))
    op.add_column(
        "revisions", sa.Column("by_writer", sa.Boolean(), nullable=False, server_default="0")
    )
    op.add_column("editors", sa.Column("removed_at", sa.DateTime()))
    op.add_column("editors", sa.Column("role", sa.Text(), nullable=False, server_default="editor"))


def _add_source_alerts() -> None:
    """Add the rereadings of cited pages, and the alerts that they raise."""
    op.add_column(
        "documents", sa.Column("from_page", sa.Boolean(), nullable=False, server_default="0")
    )
    op.create_table(
        "watched_pages",
        sa.Column("url", sa.Text(), primary_key=True),
        sa.Column("asked_at", sa.DateTime()),
        sa.Column("state", sa.JSON(), nullable=False),
    )
    article = sa.ForeignKey("articles.id", name="fk_source_alerts_article_id")
    op.create_table(
        "source_alerts",
        sa.Column("id", _Id, primary_key=True),
        sa.Column("article_id", _Id, article, nullable=False, index=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("found_at", sa.DateTime(), nullable=False),
        sa.Column("changes", sa.JSON(), nullable=False),
        sa.Column("closed_by", sa.Text()),
        sqlite_autoincrement=True,
    )


def _add_readership_log() -> None:
    """Add the imports, observations and decisions that readings are derived from."""

    def create(name: str, *columns: Any) -> None:
        first = sa.Column("id", _Id, primary_key=True)
        op.create_table(name, first, *columns, sqlite_autoincrement=True)

    def required(kind: Any, *names: str) -> list[Any]:
        return [sa.Column(name, kind, nullable=False) for name in names]

    def refer(table: str, column: str, to: str, *, nullable: bool = True) -> Any:
        target = sa.ForeignKey(f"{to}.id", name=f"fk_{table}_{column}")
        return sa.Column(column, _Id, target, nullable=nullable, index=True)

    def post_key(table: str) -> list[Any]:
        return [
            refer(table, "entry_id", "read_entries", nullable=False),
            *required(sa.Text(), "destination"),
            *(
                sa.Column(name, sa.Text(), index=True)
                for name in ("post_id", "url_key", "title_key")
            ),
            sa.Column("published", sa.Date()),
            refer(table, "article_id", "articles"),
        ]

    create(
        "read_entries",
        *required(sa.Text(), "origin", "workflow", "destination", "name", "editor"),
        *required(sa.DateTime(), "made_at"),
        *required(sa.Integer(), "posts"),
        sa.Column("decision", sa.Text()),
        *required(sa.Boolean(), "undone", "folded"),
        sa.Index("ix_read_entries_origin_folded", "origin", "folded"),
    )
    create(
        "read_observations",
        *post_key("read_observations"),
        *required(sa.Text(), "workflow", "title"),
        sa.Column("url", sa.Text()),
        *required(sa.Date(), "seen_on"),
        *required(sa.JSON(), "figures"),
        *required(sa.Boolean(), "day_known"),
        sa.Column("year_guessed", sa.Boolean(), nullable=False, server_default="0"),
        *(sa.Column(name, sa.BigInteger()) for name in ("shares", "likes", "comments", "follows")),
        sa.Column("finish_rate", sa.Float()),
        sa.Index("ix_read_observations_published_seen_on", "published", "seen_on"),
    )
    create(
        "read_decisions",
        *post_key("read_decisions"),
        *required(sa.Text(), "verdict"),
        refer("read_decisions", "target_id", "articles"),
        *required(sa.JSON(), "reads"),
    )
    op.create_table(
        "read_links",
        sa.Column("article_id", sa.Integer(), primary_key=True),
        sa.Column("link", sa.Text(), primary_key=True, index=True),
    )
    op.add_column("readings", sa.Column("question", sa.Text()))
    op.add_column("readings", sa.Column("asked_by", sa.Integer()))
    op.add_column("readings", sa.Column("twins", sa.JSON()))
    op.add_column("readings", sa.Column("lower", sa.BigInteger()))
    op.create_index("ix_readings_question", "readings", ["question"])


def _add_archive() -> None:
    """Add the archive's posts, the copies that they are merged from, and the imports."""

    def create(name: str, required: dict[str, Any], optional: dict[str, Any], *more: Any) -> None:
        columns = [sa.Column(each, kind, nullable=False) for each, kind in required.items()]
        columns += [sa.Column(each, kind) for each, kind in optional.items()]
        first = sa.Column("id", _Id, primary_key=True)
        op.create_table(name, first, *columns, *more, sqlite_autoincrement=True)

    def refer(table: str, column: str, to: str, **options: Any) -> sa.ForeignKeyConstraint:
        return sa.ForeignKeyConstraint([column], [f"{to}.id"], f"fk_{table}_{column}", **options)

    text, time = sa.Text(), sa.DateTime()
    op.create_table(
        "archive_departures",
        sa.Column("name_hash", text, primary_key=True),
        sa.Column("post_id", sa.Integer(), nullable=False),
    )
    create(
        "archive_posts",
        {"by_model": sa.Boolean(), "title_key": text, "language": text},
        {"article_id": _Id, "revision": sa.Integer(), "text_hash": text, "published": time},
        refer("archive_posts", "article_id", "articles"),
    )
    create(
        "archive_imports",
        dict.fromkeys(("source", "status", "started_by"), text)
        | {"started_at": time, "active_at": time, "tally": sa.JSON(), "epoch": sa.Integer()},
        {"destination": text, "error": text, "follow_at": time},
    )
    create(
        "archive_copies",
        dict.fromkeys(("key", "route", "digest", "title", "text"), text)
        | {"post_id": _Id, "categories": sa.JSON(), "tags": sa.JSON()},
        dict.fromkeys(("url", "url_key", "destination"), text)
        | {"import_id": _Id, "published": time, "modified": time},
        refer("archive_copies", "post_id", "archive_posts", ondelete="CASCADE"),
        refer("archive_copies", "import_id", "archive_imports"),
    )
    op.add_column("memos", sa.Column("post_id", sa.BigInteger()))
    indexes = {
        "archive_posts": ("text_hash", "published", "article_id revision", "title_key published"),
        "archive_copies": ("post_id", "import_id", "key", "url_key"),
        "memos": ("post_id",),
    }
    for table, each in indexes.items():
        for columns in map(str.split, each):
            op.create_index("_".join(["ix", table, *columns]), table, columns)


def _pack_search_terms(connection: sa.Connection) -> None:
    """Replace the row for each term of each entry with the arrays of `storage/postings.py`."""
    op.drop_table("memo_terms")
    table = op.create_table(
        "memo_postings",
        sa.Column("workflow", sa.Text(), primary_key=True),
        sa.Column("bucket", sa.Integer(), primary_key=True),
        sa.Column("block", sa.Integer(), primary_key=True),
        sa.Column("postings", sa.LargeBinary(), nullable=False),
    )
    arrays = defaultdict(list)
    for entry in connection.execute(sa.text("SELECT id, workflow, title, terms FROM memos")):
        block, place = divmod(entry.id, 1024)
        terms, title = entry.terms.split(), entry.title.casefold()
        for term in (*terms, *(f"^{each}" for each in terms if each in title)):
            rest, bucket = divmod(crc32(term.encode()), 1024)
            arrays[entry.workflow, bucket, block].append(rest * 1024 + place)
    rows = [(*key, struct.pack(f"<{len(held)}I", *sorted(held))) for key, held in arrays.items()]
    op.bulk_insert(table, [dict(zip(table.c.keys(), row, strict=True)) for row in rows])


def _upgrade_deliveries(connection: sa.Connection) -> None:
    """Give each remote post its delivery's key, and turn each intent into a pending write."""
    for row in connection.execute(sa.select(deliveries)).all():
        values: dict[str, Any] = {}
        if row.remote and "key" not in row.remote["details"]:
            values["remote"] = _with_key(row.remote, row.key)
        if row.remote and (site := _find_wordpress_site(row.remote)):
            values["site"] = site
        if row.conflict:
            values["conflict"] = row.conflict | {
                "remote": _with_key(row.conflict["remote"], row.key)
            }
        if row.intent:
            write = _intent_to_write(row)
            values |= {"intent": write, "unconfirmed": [write]}
        if values:
            connection.execute(
                sa.update(deliveries).where(deliveries.c.id == row.id).values(values)
            )


def _find_wordpress_site(remote: dict[str, Any]) -> str | None:
    """Name a post's site from its own link, as the settings may have changed with the upgrade."""
    if not (remote["id"].isdecimal() and remote["fingerprint"]):
        return None
    link = re.match(r"https?://(.+?(?=/wp-admin/)|[^/]+)", remote["url"] or "")
    return f"wordpress {link[1]}" if link else None


def _with_key(remote: dict[str, Any], key: str) -> dict[str, Any]:
    return remote | {"details": {"key": key} | remote["details"]}


def _intent_to_write(row: sa.Row[Any]) -> dict[str, Any]:
    now, move = datetime.now(UTC), row.intent["move"]
    releases, keeps_text = move == "release", move in ("take_down", "remove")
    at = row.release_at if releases else None
    return {
        "id": "unstamped",
        "move": move,
        "revision": (keeps_text and row.staged_revision) or row.intent["revision"],
        "key": row.key,
        "sent_at": now.isoformat(),
        "deadline": (now + timedelta(hours=1)).isoformat(),
        "writes_text": row.intent["writes_text"],
        "publishes": releases,
        "release_at": at and at.replace(tzinfo=UTC).isoformat(),
    }


def _key_wechat_records_by_app_id(connection: sa.Connection) -> None:
    """Drop `api_url` from the keys of WeChat's records, but the token's: a new proxy lost them."""
    of_wechat = key_values.c.owner == "wechat"
    keys = set(connection.scalars(sa.select(key_values.c.key).where(of_wechat)))
    for old in sorted(keys):
        new = re.sub(r"^(?!token:)(\w+:[^@:]+)@.*(:[^:]+)$", r"\1\2", old)
        if new not in keys:
            keys.add(new)
            named = of_wechat & (key_values.c.key == old)
            connection.execute(sa.update(key_values).where(named).values(key=new))
